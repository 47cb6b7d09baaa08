/* fpga_gym_cpu._native: loads a kernel and runs its commands into fresh NumPy arrays. */
#include "runner.h"

#include <dlfcn.h>
#include <errno.h>

#include "thread.h"

#define FORKED "these envs were in use when this process was forked. Close them, and make new ones."

static PyObject *CallOrderError, *DeviceError;

static bool is_like(PyObject *object, PyArrayObject *model)
{
    if (!PyArray_CheckExact(object))
        return false;
    PyArrayObject *array = ARRAY(object);
    return PyArray_ISCARRAY_RO(array) && PyArray_SAMESHAPE(array, model) &&
           PyArray_EquivTypes(PyArray_DESCR(array), PyArray_DESCR(model));
}

static bool refuse(const char *why)
{
    PyErr_SetString(CallOrderError, why);
    return false;
}

static void occupy(Runner *self)
{
    self->busy = true;
    self->forks_when_busy = thread_fork_count;
}

/* Whether a call was under way at a fork. It never ends here, and may have moved some lanes. */
static bool is_orphaned(Runner *self)
{
    return self->busy && self->forks_when_busy != thread_fork_count;
}

static bool is_free(Runner *self)
{
    if (!self->examples)
        return refuse("these envs are closed");
    if (is_orphaned(self))
        return PyErr_Format(DeviceError, FORKED);
    return !self->busy || refuse("these envs are busy in another thread");
}

static bool finish_interrupted(Runner *self);

/* Whether a command can begin. One that was interrupted is finished first. */
static bool is_idle(Runner *self)
{
    if (!is_free(self))
        return false;
    if (!staff_is_ready(&self->staff))
        return PyErr_Format(DeviceError, "cannot start a thread with the %zu bytes of stack that "
                                         "this env needs", self->staff.stack_bytes);
    if (self->interrupted && !finish_interrupted(self))
        return false;
    return !self->results || refuse("a submitted command awaits wait()");
}

/* None stands for no array. The callers have checked their users' input, so this only keeps a
 * mistake in them from becoming a wild pointer. */
static bool data_of(Runner *self, PyObject *object, int which, const void **data)
{
    if (object != Py_None && !is_like(object, example(self, which))) {
        PyErr_SetString(PyExc_TypeError, "an array has the wrong dtype, shape or layout");
        return false;
    }
    *data = object == Py_None ? NULL : PyArray_DATA(ARRAY(object));
    return true;
}

/* Whether they are numbers that can be narrowed as they lie, with a row for each lane. */
static bool find_actions(Runner *self, PyObject *object, struct actions *actions)
{
    occupy(self); /* torch may let another thread in */
    PyArrayObject *words = example(self, ACTIONS);
    const struct numbers numbers = numbers_in(object, words);
    self->busy = false;
    actions->given = numbers.data;
    actions->words = PyArray_DATA(words);
    actions->per_lane = PyArray_SIZE(words) / self->lanes;
    actions->narrow = narrower(numbers.kind, numbers.bytes, PyArray_ISFLOAT(words));
    return actions->narrow && (uintptr_t)numbers.data % numbers.bytes == 0;
}

/* For actions that the caller has checked, or None if the op takes none. */
static bool load_actions(Runner *self, PyObject *op, PyObject *object)
{
    struct actions actions = {.low = -INFINITY, .high = INFINITY};
    if (object == Py_None && !is_step(PyLong_AsLong(op)))
        return !PyErr_Occurred();
    if (!find_actions(self, object, &actions))
        return PyErr_Format(PyExc_TypeError, "the actions have the wrong dtype, shape or layout");
    actions.narrow(&actions, 0, self->lanes * actions.per_lane);
    return true;
}

static bool prepare(Runner *self, struct job *job, long op, PyObject *mask)
{
    struct command *command = &job->command;
    job->staff = &self->staff;
    atomic_init(&job->stopped, false);
    job->should_stop = NULL;
    job->tasks = 0;
    job->kernel = self->kernel;
    job->stampings = self->stampings;
    job->lanes = self->lanes;
    command->op = op;
    command->streams = false;
    command->state = PyArray_DATA(example(self, STATE));
    command->own = self->varies ? PyArray_DATA(example(self, OWN)) : NULL;
    command->input = PyArray_DATA(example(self, ACTIONS));
    return data_of(self, mask, FLAGS, (const void **)&command->mask);
}

/* Makes a job of (op, settings, mask), and returns the results that it will fill. */
static PyObject *begin_command(Runner *self, struct job *job, PyObject *const *args)
{
    long op = PyLong_AsLong(args[0]);
    if (op < OP_HOLD || op >= OP_SEED || PyBytes_Size(args[1]) != self->settings_bytes)
        return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "bad op or settings");
    job->command.settings = PyBytes_AsString(args[1]);
    if (!prepare(self, job, op, args[2]))
        return NULL;

    /* From here on, since an allocation can run a finalizer that lets another thread in. */
    occupy(self);
    PyObject *results = PyType_GenericAlloc((PyTypeObject *)self->results_type, 6);
    if (results && !add_results(self, results, &job->command))
        Py_CLEAR(results);
    self->busy = results != NULL;
    return results;
}

static PyObject *end_command(Runner *self, const struct job *job, PyObject *results)
{
    if (!add_finals(self, results, job))
        Py_CLEAR(results);
    self->busy = false;
    return results;
}

static void drop_arguments(Runner *self)
{
    for (int i = 0; i < 3; i++)
        Py_CLEAR(self->arguments[i]);
}

/* For a job that outlasts the call, after which the caller may change its arrays. */
static bool keep_arguments(Runner *self, PyObject *const *args)
{
    occupy(self); /* NumPy lets go of the GIL while it copies */
    drop_arguments(self);
    bool kept = true;
    for (int i = 0; kept && i < 3; i++)
        kept = (self->arguments[i] = PyArray_Check(args[i])
                                         ? PyArray_NewCopy(ARRAY(args[i]), NPY_CORDER)
                                         : Py_NewRef(args[i]));
    self->busy = false;
    return kept;
}

/* Leaves the signal pending: its handler may use the envs, so the job must stop first. */
static bool ctrl_c_came(void)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    bool came = PyOS_InterruptOccurred();
    if (came)
        PyErr_SetInterrupt();
    PyGILState_Release(gil);
    return came;
}

/* Runs the interrupted job to its end, or to the next Ctrl-C. */
static bool resume(Runner *self)
{
    occupy(self);
    self->job.stopped = false;
    WITHOUT_GIL(job_run(&self->job, NULL));
    bool fine = true;
    if (!self->job.stopped) {
        fine = add_finals(self, self->results, &self->job) &&
               PyList_Append(self->interrupted, self->results) == 0;
        Py_CLEAR(self->results);
        Py_CLEAR(self->interrupted);
    }
    self->busy = false;
    return fine;
}

/* Runs signals' handlers, and then the rest of the job. False if a handler raises. */
static bool finish_interrupted(Runner *self)
{
    while (self->interrupted) {
        if (PyErr_CheckSignals() < 0 || !is_free(self))
            return false;
        if (self->interrupted && !resume(self)) /* unless a handler has used the envs */
            return false;
    }
    return true;
}

/* After Ctrl-C some lanes have stepped and some have not. The runner keeps the job, so that if the
 * handler raises, the next call finishes it before anyone can see a lane. */
static PyObject *interrupt(Runner *self, struct job *job, PyObject *const *args, PyObject *results)
{
    PyObject *finished = PyList_New(0);
    if (!finished || !keep_arguments(self, args)) { /* with no memory to keep it, finish it now */
        PyErr_Clear();
        Py_XDECREF(finished);
        occupy(self);
        job->should_stop = NULL;
        job->stopped = false;
        WITHOUT_GIL(job_run(job, NULL));
        return end_command(self, job, results);
    }
    self->job = *job;
    data_of(self, self->arguments[2], FLAGS, (const void **)&self->job.command.mask);
    self->results = results;
    self->interrupted = Py_NewRef(finished);
    results = finish_interrupted(self) ? PySequence_GetItem(finished, 0) : NULL;
    Py_DECREF(finished);
    return results;
}

/* None, with no lane changed, if there are actions to narrow and one of them fails. */
static PyObject *run_command(Runner *self, PyObject *const *args, const struct actions *actions)
{
    struct job job;
    PyObject *results = begin_command(self, &job, args);
    if (!results)
        return NULL;
    if (is_step(job.command.op)) /* only a step can be long */
        job.should_stop = ctrl_c_came;
    bool ran;
    WITHOUT_GIL(ran = job_run(&job, actions));
    if (ran && job.stopped)
        return interrupt(self, &job, args, results);
    if (ran)
        return end_command(self, &job, results);
    self->busy = false;
    Py_DECREF(results);
    return Py_NewRef(Py_None);
}

static bool takes(Py_ssize_t given, Py_ssize_t wanted)
{
    if (given != wanted)
        PyErr_Format(PyExc_TypeError, "takes %zd arguments, not %zd", wanted, given);
    return given == wanted;
}

static PyObject *runner_run(Runner *self, PyObject *const *args, Py_ssize_t count)
{
    if (!takes(count, 4) || !is_idle(self) || !load_actions(self, args[0], args[2]))
        return NULL;
    return run_command(self, (PyObject *[]){args[0], args[1], args[3]}, NULL);
}

static PyObject *runner_try_run(Runner *self, PyObject *const *args, Py_ssize_t count)
{
    if (!takes(count, 5) || !is_idle(self))
        return NULL;
    struct actions actions = {.low = PyFloat_AsDouble(args[3]), .high = PyFloat_AsDouble(args[4])};
    if (PyErr_Occurred())
        return NULL;
    if (!find_actions(self, args[2], &actions))
        return Py_NewRef(Py_None);
    return run_command(self, (PyObject *[]){args[0], args[1], Py_None}, &actions);
}

static PyObject *runner_seed(Runner *self, PyObject *const *args, Py_ssize_t count)
{
    struct job job;
    if (!takes(count, 2) || !is_idle(self) || !prepare(self, &job, OP_SEED, args[1]) ||
        !data_of(self, args[0], SEEDS, &job.command.input))
        return NULL;
    if (!job.command.input)
        return PyErr_Format(PyExc_TypeError, "this op needs seeds");
    occupy(self);
    WITHOUT_GIL(job_run(&job, NULL));
    self->busy = false;
    return Py_NewRef(Py_None);
}

static PyObject *runner_submit(Runner *self, PyObject *const *args, Py_ssize_t count)
{
    if (!takes(count, 4) || !is_idle(self) || !load_actions(self, args[0], args[2]) ||
        !keep_arguments(self, (PyObject *[]){args[0], args[1], args[3]}))
        return NULL;
    if (!(self->results = begin_command(self, &self->job, self->arguments)))
        return NULL;
    WITHOUT_GIL(job_start(&self->job));
    self->busy = false;
    return Py_NewRef(Py_None);
}

static PyObject *runner_done(Runner *self, PyObject *timeout)
{
    double seconds = PyFloat_AsDouble(timeout);
    if (PyErr_Occurred() || !is_free(self))
        return NULL;
    enum errand_state state = errand_await(self->staff.errand, 0);
    if (state == ERRAND_RUNNING && seconds > 0) {
        occupy(self);
        WITHOUT_GIL(state = errand_await(self->staff.errand, seconds));
        self->busy = false;
    }
    if (state == ERRAND_LOST)
        return PyErr_Format(DeviceError, FORKED);
    return PyBool_FromLong(state == ERRAND_DONE);
}

static PyObject *runner_take(Runner *self, PyObject *Py_UNUSED(ignored))
{
    if (!is_free(self))
        return NULL;
    if (!self->results || self->interrupted || errand_await(self->staff.errand, 0) != ERRAND_DONE)
        return PyErr_Format(CallOrderError, "no submitted command is done");
    PyObject *results = self->results;
    self->results = NULL;
    occupy(self);
    return end_command(self, &self->job, results);
}

static PyObject *runner_is_interrupted(Runner *self, PyObject *Py_UNUSED(ignored))
{
    return PyBool_FromLong(self->interrupted != NULL);
}

static PyObject *runner_read(Runner *self, PyObject *Py_UNUSED(ignored))
{
    return is_idle(self) ? read_records(self) : NULL;
}

static PyObject *runner_write(Runner *self, PyObject *records)
{
    return is_idle(self) && write_records(self, records) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *runner_vary(Runner *self, PyObject *const *args, Py_ssize_t count)
{
    if (!takes(count, 2) || !is_idle(self))
        return NULL;
    if (args[1] != Py_None && !write_own(self, args[0], args[1]))
        return NULL;
    self->varies = args[1] != Py_None;
    return Py_NewRef(Py_None);
}

static PyObject *runner_copy(Runner *self, PyObject *const *args, Py_ssize_t count)
{
    if (!takes(count, 3) || !is_idle(self))
        return NULL;
    size_t first = PyLong_AsSize_t(args[2]);
    if (PyErr_Occurred() || !copy_lanes(self, args[0], args[1], first))
        return NULL;
    return Py_NewRef(Py_None);
}

static void release(Runner *self)
{
    self->job.stopped = true;
    errand_dismiss(&self->staff.errand);
    crew_dismiss(&self->staff.crew);
    shelf_close(&self->shelf);
    Py_CLEAR(self->examples);
    Py_CLEAR(self->results);
    Py_CLEAR(self->interrupted);
    drop_arguments(self);
}

static PyObject *runner_close(Runner *self, PyObject *Py_UNUSED(ignored))
{
    if (self->examples && !is_orphaned(self) && !is_free(self))
        return NULL;
    release(self);
    return Py_NewRef(Py_None);
}

/* A kernel stays loaded for good; loading it again returns the same one. */
static const struct kernel *load_kernel(PyObject *path)
{
    void *library = dlopen(PyBytes_AsString(path), RTLD_NOW | RTLD_LOCAL);
    const struct kernel *kernel = library ? dlsym(library, "fpga_gym_kernel") : NULL;
    if (kernel && kernel->abi == KERNEL_ABI)
        return kernel;
    PyErr_Format(DeviceError, "cannot load a kernel: %s",
                 kernel ? "it is of another version. Install fpga-gym again." : dlerror());
    return NULL;
}

static PyObject *runner_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    Runner fields = {0};
    PyObject *path;
    if (!PyArg_ParseTuple(args, "SO!O!O!nip", &path, &PyTuple_Type, &fields.examples, &PyTuple_Type,
                          &fields.stamping_bytes, &PyType_Type, &fields.results_type,
                          &fields.settings_bytes, &fields.staff.max_threads,
                          &fields.staff.always_split) ||
        !(fields.kernel = load_kernel(path)))
        return NULL;
    for (int i = 0; i < Py_MIN(PyTuple_Size(fields.stamping_bytes), MAX_COLUMNS - 1); i++) {
        PyObject *packed = PyTuple_GetItem(fields.stamping_bytes, i);
        if (!(fields.stampings[i] = (const void *)PyBytes_AsString(packed)))
            return NULL;
    }
    Runner *self = (Runner *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    fields.ob_base = self->ob_base;
    fields.staff.stack_bytes = fields.kernel->stack_bytes;
    fields.lanes = PyArray_DIM(example(&fields, FLAGS), 0);
    fields.columns = PyTuple_Size(fields.examples) - FIRST_COLUMN;
    Py_INCREF(fields.examples);
    Py_INCREF(fields.stamping_bytes);
    Py_INCREF(fields.results_type);
    *self = fields;
    return (PyObject *)self;
}

static void runner_dealloc(Runner *self)
{
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    release(self);
    Py_XDECREF(self->stamping_bytes);
    Py_XDECREF(self->results_type);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *vector_lanes(PyObject *Py_UNUSED(module), PyObject *path)
{
    const struct kernel *kernel = PyBytes_AsString(path) ? load_kernel(path) : NULL;
    return kernel ? PyLong_FromLong(kernel->vector_lanes) : NULL;
}

/* The name of the widest instruction set that both the processor and the system support. */
static PyObject *best_isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
    if (HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("popcnt")) {
        bool wide = HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl");
        return PyUnicode_FromString(wide ? "avx512" : "avx2");
    }
    if (HAS("ssse3") && HAS("sse4.2") && HAS("popcnt"))
        return PyUnicode_FromString("sse4");
#endif
    return PyUnicode_FromString("baseline");
}

#define FAST(function) (PyCFunction)(void (*)(void))function, METH_FASTCALL

static PyMethodDef runner_methods[] = {
    {"run", FAST(runner_run), NULL},
    {"try_run", FAST(runner_try_run), NULL},
    {"seed", FAST(runner_seed), NULL},
    {"submit", FAST(runner_submit), NULL},
    {"done", (PyCFunction)runner_done, METH_O, NULL},
    {"take", (PyCFunction)runner_take, METH_NOARGS, NULL},
    {"is_interrupted", (PyCFunction)runner_is_interrupted, METH_NOARGS, NULL},
    {"read", (PyCFunction)runner_read, METH_NOARGS, NULL},
    {"write", (PyCFunction)runner_write, METH_O, NULL},
    {"vary", FAST(runner_vary), NULL},
    {"copy", FAST(runner_copy), NULL},
    {"close", (PyCFunction)runner_close, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot runner_slots[] = {
    {Py_tp_new, runner_new},
    {Py_tp_dealloc, runner_dealloc},
    {Py_tp_methods, runner_methods},
    {0},
};

static PyType_Spec runner_spec = {
    "fpga_gym_cpu._native.Runner", sizeof(Runner), 0, Py_TPFLAGS_DEFAULT, runner_slots,
};

static PyMethodDef functions[] = {
    {"best_isa", best_isa, METH_NOARGS, NULL},
    {"share_out", share_out, METH_VARARGS, NULL},
    {"vector_lanes", vector_lanes, METH_O, NULL},
    {0},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "fpga_gym_cpu._native", .m_size = -1, .m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void)
{
    import_array();
    if ((errno = thread_init()))
        return PyErr_SetFromErrno(PyExc_OSError);
    PyObject *errors = PyImport_ImportModule("fpga_gym_core.errors");
    if (!errors || !(CallOrderError = PyObject_GetAttrString(errors, "CallOrderError")) ||
        !(DeviceError = PyObject_GetAttrString(errors, "DeviceError")))
        return NULL;
    Py_DECREF(errors);
    PyObject *module = PyModule_Create(&definition), *runner = PyType_FromSpec(&runner_spec);
    if (!module || !runner || PyModule_AddObjectRef(module, "Runner", runner) < 0)
        Py_CLEAR(module);
    Py_XDECREF(runner);
    return module;
}
