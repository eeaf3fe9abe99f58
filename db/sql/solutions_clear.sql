DELETE FROM solutions WHERE job = :job;
