UPDATE blocks SET reward = :reward, reward_source = 'operator', settled = NULL, held = 0, reason = NULL
WHERE id = :block;
