UPDATE blocks SET reward = :reward, reward_source = 'operator', settled = NULL WHERE id = :block;
