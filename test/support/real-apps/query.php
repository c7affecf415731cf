<?php
// Runs one prepared statement, given as JSON on the standard input, and prints its rows as JSON.
ini_set('display_errors', 'stderr');
['socket' => $socket, 'login' => $login, 'database' => $database, 'sql' => $sql, 'values' => $values] =
  json_decode(stream_get_contents(STDIN), true);
$connection = new PDO("mysql:unix_socket=$socket;dbname=$database;charset=utf8mb4", $login['user'], $login['password']);
$connection->setAttribute(PDO::ATTR_EMULATE_PREPARES, false);
$statement = $connection->prepare($sql);
$statement->execute($values);
echo json_encode($statement->fetchAll(PDO::FETCH_ASSOC), JSON_THROW_ON_ERROR);
