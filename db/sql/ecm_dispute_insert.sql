INSERT INTO ecm_disputes
VALUES (:job, :number, :sigma, :author, :author_digest, :rival, :rival_digest);
