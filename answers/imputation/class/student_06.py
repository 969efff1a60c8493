import numpy as np


def mean_impute(table, discrete=()):
    answer = table.copy()
    for j in range(answer.shape[1]):
        for i in range(answer.shape[0]):
            if answer[i][j] == np.nan:
                answer[i][j] = np.nanmean(table[:, j])
    return answer


def random_impute(table, seed):
    np.random.seed(seed)
    answer = table.copy()
    for j in range(answer.shape[1]):
        present = table[:, j][np.logical_not(np.isnan(table[:, j]))]
        if len(present) == 0:
            raise ValueError("column is empty")
        answer[:, j] = np.nan_to_num(table[:, j], nan=np.random.choice(present))
    return answer
