UPDATE blocks SET settled = :time, partial = partial OR :partial WHERE id = :block;
