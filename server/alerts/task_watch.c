#include "server/alerts/task_watch.h"

static bool is_writing(const struct writer *writer, enum task task) {
    return !writer_task_is_idle(writer, task) && !writer_task_trouble(writer, task);
}

// The settler takes turns at reading, and at the writes of its two tasks.
static bool is_settling(const struct writer *writer, const struct settler *settler) {
    return (settler && settler_is_busy(settler)) || is_writing(writer, TASK_SETTLING) ||
           is_writing(writer, TASK_ROOTS);
}

void task_watch_update(struct task_health tasks[TASKS], const struct writer *writer,
                       const struct settler *settler, unsigned owed) {
    if (is_settling(writer, settler))
        owed |= 1U << TASK_SETTLING | 1U << TASK_ROOTS;
    for (enum task task = 0; task < TASKS; task++) {
        const char *trouble = writer_task_trouble(writer, task);
        if (!trouble && settler)
            trouble = settler_trouble(settler, task);
        // While the disk is in trouble, tasks are idle because their work is held back.
        bool is_done =
            writer_task_is_idle(writer, task) && !(owed >> task & 1) && !writer_trouble(writer);
        error_set(&tasks[task].trouble, "%s", trouble ? trouble : "");
        tasks[task].works = !trouble && (tasks[task].works || is_done);
    }
}
