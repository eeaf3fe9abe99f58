-- Each statement has a Merkle tree of the shares that it pays for. Both are NULL until it is whole.
ALTER TABLE blocks ADD COLUMN root BLOB;
ALTER TABLE blocks ADD COLUMN leaves INTEGER;

-- Its nodes from the twigs up. A twig is level 0, and is the root of up to 256 leaves, which are
-- hashed again for each proof. One with no node is the next to be hashed.
CREATE TABLE branches (
    block   INTEGER NOT NULL REFERENCES blocks,
    level   INTEGER NOT NULL,
    place   INTEGER NOT NULL,
    node    BLOB,
    newest  INTEGER, -- a twig's first share
    counted TEXT,    -- the work in the twigs before it
    PRIMARY KEY (block, level, place)
) WITHOUT ROWID;
CREATE INDEX branches_to_hash ON branches (block) WHERE node IS NULL;

-- Earlier statements get theirs too, if their shares are all still there.
INSERT INTO branches
SELECT id, 0, 0, NULL, last_share, '0' FROM blocks
WHERE settled IS NOT NULL AND scheme IS NOT NULL AND first_share >= (SELECT min(id) FROM shares);
