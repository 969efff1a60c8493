"""grades.csv: a row a student."""

from propgrade.gradebooks.tables import as_text, csv_text
from propgrade.results.records import Results, rounded


def grades_csv(results: Results) -> bytes:
    maximum = rounded(results.max_score)
    rows = [["student", "score", "max_score", *map(as_text, results.part_maxima)]]
    for result in results.students:
        parts = map(rounded, results.adjusted_parts(result).values())
        rows.append([as_text(result.student), rounded(results.score(result)), maximum, *parts])
    return csv_text(rows).encode()
