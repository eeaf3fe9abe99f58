DELETE FROM works
WHERE id = :work AND NOT EXISTS (SELECT 1 FROM jobs WHERE work = :work)
  AND NOT EXISTS (SELECT 1 FROM shares WHERE work = :work)
  AND NOT EXISTS (SELECT 1 FROM blocks WHERE work = :work);
