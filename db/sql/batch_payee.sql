-- The account of a line in a file: by its name, or if the file has none, by its address.
SELECT count(*), max(id) FROM accounts
WHERE iif(:name != '', name = :name COLLATE NOCASE,
          id IN (SELECT account FROM addresses WHERE chain = :chain AND address = :address));
