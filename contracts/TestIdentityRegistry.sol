// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.24;

import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";

/// The part of ERC-8004's identity registry that Agent Computer calls, for the local chain.
contract TestIdentityRegistry {
    event Transfer(address indexed from, address indexed to, uint256 indexed tokenId);
    event Registered(uint256 indexed agentId, string agentURI, address indexed owner);

    mapping(uint256 => address) public ownerOf;
    mapping(uint256 => string) public tokenURI;
    uint256 private lastId;
    // An agent's wallet is its owner until it is changed, so that minting writes no more than the journals have gas for.
    mapping(uint256 => bool) private isWalletChanged;
    mapping(uint256 => address) private wallets;

    modifier onlyOwnerOf(uint256 agentId) {
        require(ownerOf[agentId] == msg.sender, "not the owner");
        _;
    }

    function register(string calldata agentURI) external returns (uint256 agentId) {
        agentId = ++lastId;
        ownerOf[agentId] = msg.sender;
        tokenURI[agentId] = agentURI;
        emit Transfer(address(0), msg.sender, agentId);
        emit Registered(agentId, agentURI, msg.sender);
    }

    function setAgentURI(uint256 agentId, string calldata newURI) external onlyOwnerOf(agentId) {
        tokenURI[agentId] = newURI;
    }

    function getAgentWallet(uint256 agentId) external view returns (address) {
        return isWalletChanged[agentId] ? wallets[agentId] : ownerOf[agentId];
    }

    function setAgentWallet(uint256 agentId, address newWallet, uint256 deadline, bytes calldata signature)
        external
        onlyOwnerOf(agentId)
    {
        require(block.timestamp <= deadline && deadline <= block.timestamp + 5 minutes, "bad deadline");
        bytes32 domainType =
            keccak256("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)");
        bytes32 domain = keccak256(
            abi.encode(domainType, keccak256("ERC8004IdentityRegistry"), keccak256("1"), block.chainid, address(this))
        );
        bytes32 consentType =
            keccak256("AgentWalletSet(uint256 agentId,address newWallet,address owner,uint256 deadline)");
        bytes32 consent = keccak256(abi.encode(consentType, agentId, newWallet, msg.sender, deadline));
        (address signer,,) = ECDSA.tryRecover(keccak256(abi.encodePacked(hex"1901", domain, consent)), signature);
        require(signer != address(0) && signer == newWallet, "not signed by the wallet");
        isWalletChanged[agentId] = true;
        wallets[agentId] = newWallet;
    }

    function unsetAgentWallet(uint256 agentId) external onlyOwnerOf(agentId) {
        isWalletChanged[agentId] = true;
        delete wallets[agentId];
    }
}
