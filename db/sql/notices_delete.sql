DELETE FROM notices WHERE id <= :last;
