class KernelRidge:
    pass
