/* Reading, writing and copying lanes. All keep the GIL, so no thread or signal sees half of one. */
#define NO_IMPORT_ARRAY
#include "runner.h"
#include "state.h"

#include <string.h>

static npy_intp lane_words(Runner *self) { return PyArray_DIM(example(self, STATE), 1); }
static npy_intp register_words(Runner *self) { return lane_words(self) - self->kernel->memory_words; }
static size_t memory_bytes(Runner *self) { return sizeof(uint32_t) * self->kernel->memory_words; }

static void *memory(Runner *self, npy_intp lane)
{
    return memory_of(PyArray_DATA(example(self, STATE)), self->kernel->vector_lanes,
                     lane_words(self), self->kernel->memory_words, lane);
}

/* In STATE or OWN. The lane's next word is a vector further on. */
static uint32_t *first_word_in(PyArrayObject *vectors, npy_intp lane)
{
    const uint32_t width = PyArray_DIM(vectors, 2);
    return PyArray_GETPTR3(vectors, (uint32_t)lane / width, 0, (uint32_t)lane % width);
}

static uint32_t *first_word(Runner *self, npy_intp lane)
{
    return first_word_in(example(self, STATE), lane);
}

/* Of the lane's words from `first` on. */
static void read_record(Runner *self, npy_intp lane, size_t first, uint32_t *restrict record)
{
    const size_t words = register_words(self), width = self->kernel->vector_lanes;
    const uint32_t *from = first_word(self, lane);
    for (size_t word = first; word < words; word++)
        record[word] = from[word * width];
    if (memory_bytes(self))
        memcpy(record + words, memory(self, lane), memory_bytes(self));
}

static void write_record(Runner *self, npy_intp lane, size_t first, const uint32_t *restrict record)
{
    const size_t words = register_words(self), width = self->kernel->vector_lanes;
    uint32_t *to = first_word(self, lane);
    for (size_t word = first; word < words; word++)
        to[word * width] = record[word];
    if (memory_bytes(self))
        memcpy(memory(self, lane), record + words, memory_bytes(self));
}

PyObject *read_records(Runner *self)
{
    const npy_intp shape[] = {self->lanes, lane_words(self)};
    PyObject *records = PyArray_SimpleNew(2, shape, NPY_UINT32);
    for (npy_intp lane = 0; records && lane < self->lanes; lane++)
        read_record(self, lane, 0, PyArray_GETPTR2(ARRAY(records), lane, 0));
    return records;
}

/* Whether they are `count` rows of the words that those vectors have. If not, it sets an error. */
static bool are_rows_for(PyObject *records, PyArrayObject *vectors, npy_intp count)
{
    PyArrayObject *rows = ARRAY(records);
    if (PyArray_Check(records) && PyArray_ISCARRAY_RO(rows) && PyArray_TYPE(rows) == NPY_UINT32 &&
        PyArray_NDIM(rows) == 2 && PyArray_DIM(rows, 0) == count &&
        PyArray_DIM(rows, 1) == PyArray_DIM(vectors, 1))
        return true;
    PyErr_SetString(PyExc_TypeError, "the records have the wrong dtype, shape or layout");
    return false;
}

bool write_records(Runner *self, PyObject *records)
{
    if (!are_rows_for(records, example(self, STATE), self->lanes))
        return false;
    for (npy_intp lane = 0; lane < self->lanes; lane++)
        write_record(self, lane, 0, PyArray_GETPTR2(ARRAY(records), lane, 0));
    return true;
}

/* Which lanes to copy, and which of their words. */
struct copy {
    const int64_t *sources, *targets;
    size_t count, first_word;
};

/* NULL unless they are `count` lanes of this batch, so that no mistake becomes a wild pointer. */
static const int64_t *lane_ids(Runner *self, PyObject *object, npy_intp count)
{
    PyArrayObject *array = ARRAY(object);
    if (!PyArray_Check(object) || !PyArray_ISCARRAY_RO(array) || PyArray_SIZE(array) != count ||
        !PyArray_EquivTypenums(PyArray_TYPE(array), NPY_INT64))
        return NULL;
    const uint64_t *ids = PyArray_DATA(array), last = self->lanes - 1;
    uint64_t signs = 0;
    for (npy_intp i = 0; i < count; i++)
        signs |= ids[i] | (last - ids[i]);
    return signs >> 63 ? NULL : PyArray_DATA(array);
}

bool write_own(Runner *self, PyObject *ids, PyObject *rows)
{
    const npy_intp count = PyArray_Check(ids) ? PyArray_SIZE(ARRAY(ids)) : self->lanes;
    const int64_t *lanes = ids == Py_None ? NULL : lane_ids(self, ids, count);
    if (ids != Py_None && !lanes)
        return PyErr_Format(PyExc_TypeError, "the ids have the wrong dtype, layout or range");
    PyArrayObject *own = example(self, OWN);
    if (!are_rows_for(rows, own, count))
        return false;
    for (npy_intp i = 0; i < count; i++) {
        uint32_t *to = first_word_in(own, lanes ? lanes[i] : i);
        const uint32_t *from = PyArray_GETPTR2(ARRAY(rows), i, 0);
        for (npy_intp word = 0; word < PyArray_DIM(own, 1); word++)
            to[word * PyArray_DIM(own, 2)] = from[word];
    }
    return true;
}

/* It touches only the lanes that are named. False if there is no memory. */
static bool copy_by_lanes(Runner *self, struct copy copy)
{
    const size_t words = lane_words(self);
    uint32_t *kept = PyMem_Malloc(copy.count * words * sizeof *kept);
    for (size_t i = 0; kept && i < copy.count; i++)
        read_record(self, copy.sources[i], copy.first_word, kept + i * words);
    for (size_t i = 0; kept && i < copy.count; i++)
        write_record(self, copy.targets[i], copy.first_word, kept + i * words);
    const bool fine = kept;
    PyMem_Free(kept);
    return fine;
}

/* One word of every lane. `width` is a constant once this is inlined. */
static inline __attribute__((always_inline)) void
copy_word(uint32_t *restrict word, size_t words, size_t width, size_t lanes,
          const uint32_t *restrict sources, uint32_t *restrict kept)
{
    for (size_t at = 0; at < lanes; at += width)
        memcpy(kept + at, word + at * words, width * sizeof *kept);
    for (size_t at = 0; at < lanes; at += width)
        for (size_t i = 0; i < width; i++)
            word[at * words + i] = kept[sources[at + i]];
}

/* It rewrites every lane, a word at a time. Only `kept` is then read out of order, and for
 * thousands of lanes that fits the first-level cache. False if there is no memory. */
static bool copy_by_words(Runner *self, struct copy copy)
{
    const size_t words = lane_words(self), width = self->kernel->vector_lanes;
    const size_t lanes = PyArray_DIM(example(self, STATE), 0) * width;
    uint32_t *sources = PyMem_Malloc(2 * lanes * sizeof *sources), *state = first_word(self, 0);
    if (!sources)
        return false;
    for (uint32_t lane = 0; lane < lanes; lane++)
        sources[lane] = lane;
    for (size_t i = 0; i < copy.count; i++)
        sources[copy.targets[i]] = copy.sources[i];
#define COPY_WORD(n) copy_word(state + word * n, words, n, lanes, sources, sources + lanes)
    for (size_t word = copy.first_word; word < words; word++)
        width == 16 ? COPY_WORD(16) : width == 8 ? COPY_WORD(8) : COPY_WORD(4);
    PyMem_Free(sources);
    return true;
}

bool copy_lanes(Runner *self, PyObject *sources, PyObject *targets, size_t first)
{
    const npy_intp count = PyArray_Check(targets) ? PyArray_SIZE(ARRAY(targets)) : 0;
    const struct copy copy = {lane_ids(self, sources, count), lane_ids(self, targets, count), count,
                              first};
    if (!copy.sources || !copy.targets)
        return PyErr_Format(PyExc_TypeError, "the ids have the wrong dtype, size, layout or range");
    const bool is_dense =
        self->kernel->vector_lanes > 1 && !memory_bytes(self) && 6 * count > self->lanes;
    return (is_dense ? copy_by_words : copy_by_lanes)(self, copy) || PyErr_NoMemory();
}
