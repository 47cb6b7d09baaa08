/* Threads for the player. They are not Python's, which cannot start once it has begun to exit,
 * hold that exit up, and have whatever stack `threading.stack_size` last asked for. */
#define NO_IMPORT_ARRAY
#include "runner.h"

#define POLL_SECONDS 0.05 /* how often Python gets a turn, for Ctrl-C and progress */

struct team {
    int (*work)(void *job); /* any one call would do the whole job. False if it had no memory */
    void *job;
    int threads;
    size_t stack_bytes;
    atomic_bool failed;
};

static void serve(void *context, int Py_UNUSED(task))
{
    struct team *team = context;
    if (!team->work(team->job))
        team->failed = true;
}

static void lead(void *context)
{
    struct team *team = context;
    struct crew *crew = NULL;
    crew_run(&crew, team->threads, team->stack_bytes, serve, team, team->threads);
    crew_dismiss(&crew);
}

PyObject *share_out(PyObject *Py_UNUSED(module), PyObject *args)
{
    struct team team = {0};
    struct errand *leader = NULL;
    atomic_int *stopped;
    PyObject *meanwhile;
    if (!PyArg_ParseTuple(args, "kkkinO", &team.work, &team.job, &stopped, &team.threads,
                          &team.stack_bytes, &meanwhile))
        return NULL;
    if (!errand_hire(&leader, team.stack_bytes))
        return Py_NewRef(Py_False);
    team.threads = Py_MIN(team.threads, MAX_TASKS);
    errand_start(leader, lead, &team);
    for (enum errand_state state; !PyErr_Occurred();) {
        WITHOUT_GIL(state = errand_await(leader, POLL_SECONDS));
        if (state != ERRAND_RUNNING)
            break;
        Py_XDECREF(PyObject_CallNoArgs(meanwhile));
    }
    *stopped = true;
    WITHOUT_GIL(errand_dismiss(&leader));
    return PyErr_Occurred() ? NULL : PyBool_FromLong(!team.failed);
}
