DELETE FROM shares NOT INDEXED WHERE id <= :last AND time < :before RETURNING work;
