DELETE FROM searched_ranges WHERE job = :job AND first < :settled AND past <= :settled;
