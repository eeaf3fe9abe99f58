UPDATE spans SET since = :since WHERE span = :span AND since < :since;
