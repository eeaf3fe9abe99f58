SELECT id FROM workers WHERE name = :name;
