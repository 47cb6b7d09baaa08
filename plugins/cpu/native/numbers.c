/* Finds the elements of a NumPy array or of a torch tensor, without making any object. */
#define NO_IMPORT_ARRAY
#include "runner.h"

#include <dlpack/dlpack.h>

static const char DL_KINDS[] = "iuf---b"; /* NumPy's kind for each of DLPack's codes */

static PyObject *tensor_type, *is_neg;
static const DLPackExchangeAPI *exchange; /* NULL under a torch older than 2.10 */

/* It never imports torch: whoever has a tensor has done that. */
static void meet_torch(void)
{
    PyObject *torch = PyDict_GetItemString(PyImport_GetModuleDict(), "torch"), *capsule = NULL;
    if (torch && (tensor_type = PyObject_GetAttrString(torch, "Tensor")) &&
        (is_neg = PyObject_GetAttrString(tensor_type, "is_neg")) &&
        (capsule = PyObject_GetAttrString(tensor_type, "__dlpack_c_exchange_api__")))
        exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    if (exchange && (exchange->header.version.major != DLPACK_MAJOR_VERSION ||
                     !exchange->dltensor_from_py_object_no_sync))
        exchange = NULL;
    Py_XDECREF(capsule);
    PyErr_Clear();
}

/* A tensor may put off a negation, and DLPack does not say so. */
static bool holds_its_values(PyObject *tensor)
{
    PyObject *negated = PyObject_CallFunctionObjArgs(is_neg, tensor, NULL);
    Py_XDECREF(negated);
    return negated == Py_False;
}

static bool is_in_rows(const DLTensor *tensor, PyArrayObject *model)
{
    bool fits = tensor->ndim == PyArray_NDIM(model);
    for (int64_t axis = tensor->ndim, stride = 1; fits && axis--; stride *= tensor->shape[axis])
        fits = tensor->shape[axis] == PyArray_DIM(model, axis) &&
               (tensor->shape[axis] == 1 || !tensor->strides || tensor->strides[axis] == stride);
    return fits;
}

static struct numbers in_tensor(PyObject *object, PyArrayObject *model)
{
    DLTensor tensor;
    if (!tensor_type)
        meet_torch();
    if (!exchange || (PyObject *)Py_TYPE(object) != tensor_type || !holds_its_values(object) ||
        exchange->dltensor_from_py_object_no_sync(object, &tensor) != 0 ||
        tensor.device.device_type != kDLCPU || !tensor.data ||
        tensor.dtype.code >= sizeof DL_KINDS || tensor.dtype.lanes != 1 ||
        !is_in_rows(&tensor, model)) {
        PyErr_Clear();
        return (struct numbers){0};
    }
    return (struct numbers){(char *)tensor.data + tensor.byte_offset, DL_KINDS[tensor.dtype.code],
                            tensor.dtype.bits / 8};
}

struct numbers numbers_in(PyObject *object, PyArrayObject *model)
{
    if (!PyArray_CheckExact(object))
        return in_tensor(object, model);
    PyArrayObject *array = ARRAY(object);
    if (!PyArray_ISCARRAY_RO(array) || !PyArray_SAMESHAPE(array, model) || !PyArray_ISNUMBER(array))
        return (struct numbers){0};
    return (struct numbers){PyArray_DATA(array), PyArray_DESCR(array)->kind, PyArray_ITEMSIZE(array)};
}
