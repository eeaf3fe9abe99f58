INSERT INTO jobs
VALUES (:id, :work, nullif(:upstream, ''), :difficulty, :target, :state, :created,
        nullif(:ended, 0), :height, nullif(:chain, ''))
ON CONFLICT (id) DO UPDATE
SET difficulty = :difficulty, target = :target, state = :state, ended = excluded.ended,
    height = :height;
