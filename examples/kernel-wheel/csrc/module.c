// The kernels as Python functions, through the stable ABI.
#include <Python.h>

const char *sum_on_gpu(int count, int *total);

static PyObject *sum_to(PyObject *module, PyObject *arguments)
{
    (void)module;
    int count, total;
    if (!PyArg_ParseTuple(arguments, "i", &count))
        return NULL;
    const char *problem = sum_on_gpu(count, &total);
    return problem ? PyErr_Format(PyExc_RuntimeError, "%s", problem) : PyLong_FromLong(total);
}

static PyMethodDef functions[] = {{"sum_to", sum_to, METH_VARARGS, "1 + 2 + ... + n"}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "built_with", BUILT_WITH) < 0)
        Py_CLEAR(module);
    return module;
}
