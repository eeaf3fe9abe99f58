UPDATE blocks SET first_share = :first WHERE id = :block;
