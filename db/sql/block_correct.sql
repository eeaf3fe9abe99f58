UPDATE blocks SET reward = :reward, reward_source = 'operator', settled = NULL, reason = NULL
WHERE id = :block;
