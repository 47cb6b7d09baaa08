/* A Runner learns each array's dtype and row shape from an example with one row for each lane.
 * The examples of the actions and the columns double as the scratch space for a command's words
 * and for final rows. */
#pragma once

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL fpga_gym_numpy_api
#include <Python.h>
#include <numpy/arrayobject.h>

#include "job.h"

/* From Python 3.12 on, the headers' Py_RETURN_NONE and its kind take no reference, which 3.11 needs
 * when it runs the same wheel. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#undef Py_RETURN_RICHCOMPARE

#define ARRAY(object) ((PyArrayObject *)(object))
#define WITHOUT_GIL(statement) Py_BEGIN_ALLOW_THREADS statement; Py_END_ALLOW_THREADS

/* The examples, in order. */
enum { STATE, OWN, ACTIONS, SEEDS, FLAGS, REWARD, FINAL_LANES, FIRST_COLUMN };

typedef struct {
    PyObject_HEAD
    const struct kernel *kernel;
    PyObject *examples; /* a tuple; NULL once closed */
    PyObject *results_type;
    PyObject *stamping_bytes; /* a tuple, which `stampings` points into */
    const struct stamping *stampings[MAX_COLUMNS];
    Py_ssize_t settings_bytes;
    npy_intp lanes;
    int columns;
    bool varies;              /* each lane's settings are in OWN */
    bool busy;                /* a call is under way */
    unsigned forks_when_busy; /* under another count, that call is a parent process's */
    struct staff staff;
    PyObject *shelf; /* the allocator of results, once there have been any */

    /* A command that was submitted, or else interrupted. `results` is NULL when there is none. */
    PyObject *interrupted; /* if so, a list that will get the finished results */
    struct job job;
    PyObject *results, *arguments[3];
} Runner;

static inline PyArrayObject *example(Runner *self, int which)
{
    return ARRAY(PyTuple_GetItem(self->examples, which));
}

/* Elements of NumPy's `kind`, in C's order. All is zero unless they lie so, in the model's shape. */
struct numbers {
    const void *data;
    char kind;
    size_t bytes;
};

struct numbers numbers_in(PyObject *, PyArrayObject *model);

/* Between the state, which has a word of many lanes in a row, and records, which have a lane's
 * words in a row. They return NULL or false with an exception set. */
PyObject *read_records(Runner *);
bool write_records(Runner *, PyObject *records);

/* Writes rows of own words, for the lanes with those ids or, with None, for all. */
bool write_own(Runner *, PyObject *ids, PyObject *rows);

/* Copies the words from `first` on. Every source is read before any target is written. */
bool copy_lanes(Runner *, PyObject *sources, PyObject *targets, size_t first);

/* These fill a `Results`, before a job and after it. They return false with an exception set. */
bool add_results(Runner *, PyObject *results, struct command *);
bool add_finals(Runner *, PyObject *results, const struct job *);

PyObject *share_out(PyObject *module, PyObject *args);

/* A NumPy allocator that keeps a spare block of each of those sizes. Once it
 * is closed it keeps none, and lasts until its last array is dropped. */
PyObject *shelf_open(const size_t *bytes, int count);
PyObject *shelf_array(PyObject *shelf, PyArrayObject *model);
void shelf_close(PyObject **);
