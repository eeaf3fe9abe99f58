-- Whether a block has the template of one of the pool's jobs, or pays whom its other blocks pay.
SELECT EXISTS (SELECT 1 FROM jobs WHERE work = :work AND chain = :chain)
    OR EXISTS (SELECT 1 FROM blocks WHERE author = :author AND NOT held);
