def remove_extras(lst):
    return [item for at, item in enumerate(lst) if lst.index(item) == at]
