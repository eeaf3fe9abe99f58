-- The operator's word on a reward stands. One that a formula gave is replaced even after its
-- statement, which is then shared out again.
UPDATE blocks SET reward = :reward, reward_source = 'chain', settled = NULL
WHERE id = :block AND (state != 'orphaned' OR :state = 'final')
  AND (reward_source = 'computed' OR settled IS NULL AND reward_source IS NOT 'operator');
