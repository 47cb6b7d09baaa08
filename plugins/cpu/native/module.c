/* fpga_gym_cpu._native: loads a kernel and runs its commands into fresh NumPy arrays.
 *
 * The Runner learns each array's dtype and row shape from an example with one row for each
 * lane. The examples of the columns double as the scratch space for final rows. */
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <Python.h>
#include <numpy/arrayobject.h>

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "job.h"

#define ARRAY(object) ((PyArrayObject *)(object))

/* The examples, in order. */
enum { STATE, ACTIONS, SEEDS, FLAGS, REWARD, FINAL_LANES, FIRST_COLUMN };

typedef struct {
    PyObject_HEAD
    const struct kernel *kernel;
    PyObject *examples; /* a tuple; NULL once closed */
    PyObject *results_type;
    Py_ssize_t settings_bytes;
    npy_intp lanes;
    int columns;
    int max_threads;
    int always_split;
    bool busy;
    struct crew *crew;
} Runner;

static PyObject *CallOrderError, *DeviceError;

static PyArrayObject *example(Runner *self, int which)
{
    return ARRAY(PyTuple_GetItem(self->examples, which));
}

static bool is_like(PyObject *object, PyArrayObject *model)
{
    if (!PyArray_CheckExact(object))
        return false;
    PyArrayObject *array = ARRAY(object);
    return PyArray_ISCARRAY_RO(array) && PyArray_SAMESHAPE(array, model) &&
           PyArray_EquivTypes(PyArray_DESCR(array), PyArray_DESCR(model));
}

static PyObject *new_like(PyArrayObject *model, npy_intp rows)
{
    npy_intp shape[NPY_MAXDIMS];
    memcpy(shape, PyArray_DIMS(model), PyArray_NDIM(model) * sizeof *shape);
    shape[0] = rows;
    return PyArray_SimpleNew(PyArray_NDIM(model), shape, PyArray_TYPE(model));
}

/* Puts a new array in a tuple and returns its data, or NULL with an exception set. */
static char *add_array(PyObject *tuple, int position, PyArrayObject *model, npy_intp rows)
{
    PyObject *array = new_like(model, rows);
    return array && PyTuple_SetItem(tuple, position, array) == 0 ? PyArray_DATA(ARRAY(array)) : NULL;
}

/* The same for a tuple of one array for each column. */
static bool add_columns(Runner *self, PyObject *tuple, int position, npy_intp rows, char **data)
{
    PyObject *columns = PyTuple_New(self->columns);
    if (!columns || PyTuple_SetItem(tuple, position, columns) < 0)
        return false;
    for (int i = 0; i < self->columns; i++)
        if (!(data[i] = add_array(columns, i, example(self, FIRST_COLUMN + i), rows)))
            return false;
    return true;
}

static bool is_idle(Runner *self)
{
    if (self->busy)
        PyErr_SetString(CallOrderError, "these envs are busy in another thread");
    else if (!self->examples)
        PyErr_SetString(CallOrderError, "these envs are closed");
    return self->examples && !self->busy;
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

static bool prepare(Runner *self, struct job *job, long op, PyObject *input, PyObject *mask)
{
    struct command *command = &job->command;
    job->kernel = self->kernel;
    job->lanes = self->lanes;
    command->op = op;
    command->state = PyArray_DATA(example(self, STATE));
    if (!data_of(self, input, op == OP_SEED ? SEEDS : ACTIONS, &command->input) ||
        !data_of(self, mask, FLAGS, (const void **)&command->mask))
        return false;
    if (op != OP_HOLD && op != OP_RESET && !command->input) {
        PyErr_SetString(PyExc_TypeError, "this op needs an input");
        return false;
    }
    return true;
}

static void execute(Runner *self, struct job *job)
{
    Py_BEGIN_ALLOW_THREADS
    job_run(job, &self->crew, self->max_threads, self->always_split);
    Py_END_ALLOW_THREADS
}

static bool add_results(Runner *self, PyObject *results, struct command *command)
{
    command->reward_is_double = PyArray_TYPE(example(self, REWARD)) == NPY_DOUBLE;
    command->final_lanes = PyArray_DATA(example(self, FINAL_LANES));
    for (int i = 0; i < self->columns; i++)
        command->final_columns[i] = PyArray_DATA(example(self, FIRST_COLUMN + i));
    PyArrayObject *flags = example(self, FLAGS);
    return add_columns(self, results, 0, self->lanes, command->columns) &&
           (command->reward = add_array(results, 1, example(self, REWARD), self->lanes)) &&
           (command->terminated = (uint8_t *)add_array(results, 2, flags, self->lanes)) &&
           (command->truncated = (uint8_t *)add_array(results, 3, flags, self->lanes));
}

static bool add_finals(Runner *self, PyObject *results, const struct job *job)
{
    if (job->command.op != OP_STEP_THEN_RESET)
        return PyTuple_SetItem(results, 4, Py_NewRef(Py_None)) == 0 &&
               PyTuple_SetItem(results, 5, Py_NewRef(Py_None)) == 0;
    size_t count = job_final_count(job);
    char *columns[MAX_COLUMNS], *lanes = add_array(results, 4, example(self, FINAL_LANES), count);
    if (!lanes || !add_columns(self, results, 5, count, columns))
        return false;
    job_collect(job, lanes, (char *)job->command.final_lanes, sizeof(int64_t));
    for (int i = 0; i < self->columns; i++) {
        size_t row_bytes = PyArray_NBYTES(example(self, FIRST_COLUMN + i)) / self->lanes;
        job_collect(job, columns[i], job->command.final_columns[i], row_bytes);
    }
    return true;
}

static PyObject *run_command(Runner *self, PyObject *const *args, PyObject *mask)
{
    struct job job;
    long op = PyLong_AsLong(args[0]);
    if (op < OP_HOLD || op >= OP_SEED || PyBytes_Size(args[1]) != self->settings_bytes)
        return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "bad op or settings");
    job.command.settings = PyBytes_AsString(args[1]);
    if (!prepare(self, &job, op, args[2], mask))
        return NULL;

    /* From here on, since an allocation can run a finalizer that lets another thread in. */
    self->busy = true;
    PyObject *results = PyType_GenericAlloc((PyTypeObject *)self->results_type, 6);
    bool good = results && add_results(self, results, &job.command);
    if (good) {
        execute(self, &job);
        good = add_finals(self, results, &job);
    }
    self->busy = false;
    if (!good)
        Py_CLEAR(results);
    return results;
}

static bool takes(Py_ssize_t given, Py_ssize_t wanted)
{
    if (given != wanted)
        PyErr_Format(PyExc_TypeError, "takes %zd arguments, not %zd", wanted, given);
    return given == wanted;
}

static PyObject *runner_run(Runner *self, PyObject *const *args, Py_ssize_t count)
{
    return takes(count, 4) && is_idle(self) ? run_command(self, args, args[3]) : NULL;
}

static PyObject *runner_try_run(Runner *self, PyObject *const *args, Py_ssize_t count)
{
    if (!takes(count, 5) || !is_idle(self))
        return NULL;
    double low = PyFloat_AsDouble(args[3]), high = PyFloat_AsDouble(args[4]);
    if (PyErr_Occurred())
        return NULL;
    if (!is_like(args[2], example(self, ACTIONS)) ||
        !self->kernel->accepts(PyArray_DATA(ARRAY(args[2])), self->lanes, low, high))
        Py_RETURN_NONE;
    return run_command(self, args, Py_None);
}

static PyObject *runner_seed(Runner *self, PyObject *const *args, Py_ssize_t count)
{
    struct job job;
    if (!takes(count, 2) || !is_idle(self) || !prepare(self, &job, OP_SEED, args[0], args[1]))
        return NULL;
    self->busy = true;
    execute(self, &job);
    self->busy = false;
    Py_RETURN_NONE;
}

static PyObject *runner_close(Runner *self, PyObject *Py_UNUSED(ignored))
{
    if (self->examples && !is_idle(self))
        return NULL;
    crew_dismiss(&self->crew);
    Py_CLEAR(self->examples);
    Py_RETURN_NONE;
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
    if (!PyArg_ParseTuple(args, "SO!O!nip", &path, &PyTuple_Type, &fields.examples, &PyType_Type,
                          &fields.results_type, &fields.settings_bytes, &fields.max_threads,
                          &fields.always_split) ||
        !(fields.kernel = load_kernel(path)))
        return NULL;
    Runner *self = (Runner *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    fields.ob_base = self->ob_base;
    fields.lanes = PyArray_DIM(example(&fields, FLAGS), 0);
    fields.columns = PyTuple_Size(fields.examples) - FIRST_COLUMN;
    Py_INCREF(fields.examples);
    Py_INCREF(fields.results_type);
    *self = fields;
    return (PyObject *)self;
}

static void runner_dealloc(Runner *self)
{
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    crew_dismiss(&self->crew);
    Py_XDECREF(self->examples);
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
#endif
    return PyUnicode_FromString("baseline");
}

#define FAST(function) (PyCFunction)(void (*)(void))function, METH_FASTCALL

static PyMethodDef runner_methods[] = {
    {"run", FAST(runner_run), NULL},
    {"try_run", FAST(runner_try_run), NULL},
    {"seed", FAST(runner_seed), NULL},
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
    {"vector_lanes", vector_lanes, METH_O, NULL},
    {0},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "fpga_gym_cpu._native", .m_size = -1, .m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void)
{
    import_array();
    if ((errno = crew_init()))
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
