SELECT EXISTS (SELECT 1 FROM jobs WHERE chain > 'devnet' OR chain < 'devnet');
