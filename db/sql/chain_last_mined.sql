SELECT chain FROM chains
WHERE chain != 'devnet' AND kept_work > 0
ORDER BY (SELECT max(id) FROM jobs WHERE jobs.chain = chains.chain) DESC LIMIT 1;
