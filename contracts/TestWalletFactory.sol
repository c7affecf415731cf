// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.26;

import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";

/// A smart wallet (ERC-1271) with one owner, for tests. `work` makes its check cost more gas, as a passkey's does.
contract TestWallet {
    address private immutable owner;
    uint256 private immutable work;

    constructor(address owner_, uint256 work_) {
        owner = owner_;
        work = work_;
    }

    /// The owner signs the hash together with the wallet's address, so that no key's plain signature passes.
    function isValidSignature(bytes32 hash, bytes calldata signature) external view returns (bytes4) {
        uint256 stopAt = gasleft() - work;
        while (gasleft() > stopAt) {}
        (address signer,,) = ECDSA.tryRecover(keccak256(abi.encode(address(this), hash)), signature);
        return signer == owner ? this.isValidSignature.selector : bytes4(0);
    }
}

contract TestWalletFactory {
    function deploy(address owner, uint256 work) external returns (address) {
        return address(new TestWallet{salt: 0}(owner, work));
    }
}
