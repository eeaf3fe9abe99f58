SELECT job, number, sigma, author, author_digest, rival, rival_digest FROM ecm_disputes
ORDER BY rowid;
