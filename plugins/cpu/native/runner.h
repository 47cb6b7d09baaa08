/* A Runner learns each array's dtype and row shape from an example with one row for each lane.
 * The examples of the columns double as the scratch space for final rows. */
#pragma once

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL fpga_gym_numpy_api
#include <Python.h>
#include <numpy/arrayobject.h>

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
    bool busy; /* a call is under way */
    struct staff staff;
    PyObject *shelf; /* the allocator of large results, once there have been any */

    /* A submitted command. `results` is NULL when there is none. */
    struct job job;
    PyObject *results, *arguments[4];
} Runner;

static inline PyArrayObject *example(Runner *self, int which)
{
    return ARRAY(PyTuple_GetItem(self->examples, which));
}

/* These fill a `Results`, before a job and after it. They return false with an exception set. */
bool add_results(Runner *, PyObject *results, struct command *);
bool add_finals(Runner *, PyObject *results, const struct job *);

/* An allocator for PyDataMem_SetHandler that keeps a spare block of each of those sizes. Once it
 * is closed it keeps none, and lasts until its last array is dropped. */
PyObject *shelf_open(const size_t *bytes, int count);
void shelf_close(PyObject **);
