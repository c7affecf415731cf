// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.24;

interface Owners {
    function ownerOf(uint256 agentId) external view returns (address);
}

/// The part of ERC-8004's reputation registry that hirers call, for the local chain.
contract TestReputationRegistry {
    event NewFeedback(
        uint256 indexed agentId,
        address indexed clientAddress,
        uint64 feedbackIndex,
        int128 value,
        uint8 valueDecimals,
        string indexed indexedTag1,
        string tag1,
        string tag2,
        string endpoint,
        string feedbackURI,
        bytes32 feedbackHash
    );

    // A constant, because the local chain places this code without running a constructor.
    address public constant getIdentityRegistry = address(0x80040001);
    mapping(uint256 => mapping(address => uint64)) public getLastIndex;

    function giveFeedback(
        uint256 agentId,
        int128 value,
        uint8 valueDecimals,
        string memory tag1,
        string calldata tag2,
        string memory endpoint,
        string calldata feedbackURI,
        bytes32 feedbackHash
    ) external {
        address owner = Owners(getIdentityRegistry).ownerOf(agentId);
        require(owner != address(0), "no such agent");
        require(owner != msg.sender, "the owner cannot give feedback");
        require(valueDecimals <= 18, "too many decimals");
        uint64 index;
        // Journals hold calls whose gas was estimated to the unit, so this function may never come to cost more.
        unchecked {
            index = ++getLastIndex[agentId][msg.sender];
        }
        emit NewFeedback(
            agentId, msg.sender, index, value, valueDecimals, tag1, tag1, tag2, endpoint, feedbackURI, feedbackHash
        );
    }
}
