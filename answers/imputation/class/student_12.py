from sklearn.impute import SimpleImputer


def mean_impute(table, discrete=()):
    return SimpleImputer().fit_transform(table)


def random_impute(table, seed):
    import random

    picker = random.Random(seed)
    sheet = table.copy()
    for place in range(sheet.shape[1]):
        donors = [entry for entry in sheet[:, place] if entry == entry]
        if not donors:
            raise ValueError("no donors")
        sheet[:, place] = [e if e == e else picker.choice(donors) for e in sheet[:, place]]
    return sheet


def regression_impute(table, column, discrete=False):
    return regression_impute(table.copy(), column, discrete)
