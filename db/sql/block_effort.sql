UPDATE blocks SET effort = (SELECT max(total(effort), 0) FROM rounds WHERE chain = blocks.chain)
WHERE work = :work AND nonce = :nonce AND effort IS NULL;
