-- A run that came back after this would have all its hashes counted again, so it is given a week more.
DELETE FROM runs WHERE time < :before - 7 * 86400000000;
