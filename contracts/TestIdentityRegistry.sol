// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.24;

/// The part of ERC-8004's identity registry that Agent Computer calls, for the local chain.
contract TestIdentityRegistry {
    event Transfer(address indexed from, address indexed to, uint256 indexed tokenId);
    event Registered(uint256 indexed agentId, string agentURI, address indexed owner);

    mapping(uint256 => address) public ownerOf;
    mapping(uint256 => string) public tokenURI;
    uint256 private lastId;

    function register(string calldata agentURI) external returns (uint256 agentId) {
        agentId = ++lastId;
        ownerOf[agentId] = msg.sender;
        tokenURI[agentId] = agentURI;
        emit Transfer(address(0), msg.sender, agentId);
        emit Registered(agentId, agentURI, msg.sender);
    }
}
