"""The imputation lab. Open it with `propgrade lab imputation`."""

import marimo

app = marimo.App(width="full", app_title="Filling the gaps")


@app.cell
def _():
    import marimo as mo

    from propgrade.lab.page import box, exercise_at, html, panel, stepper, stepper_at
    from propgrade.lab.predictions import Predictions

    exercise = exercise_at(mo.notebook_dir())
    data, runs, panels = map(exercise.module, ["lab_data", "lab_runs", "lab_panels"])
    return Predictions, box, data, exercise, html, mo, panel, panels, runs, stepper, stepper_at


@app.cell
def _(data, mo):
    preset = mo.ui.dropdown(data.PRESETS, next(iter(data.PRESETS)), label="Preset")
    seed = mo.ui.number(0, 9999, step=1, value=7, label="Seed")
    return preset, seed


@app.cell
def _(mo, preset):
    get_texts, set_texts = mo.state(preset.value.texts, allow_self_loops=True)
    return get_texts, set_texts


@app.cell
def _(data, get_texts, mo, set_texts):
    cells = mo.ui.array(
        [
            mo.ui.array([mo.ui.text(text, "?", full_width=True) for text in row])
            for row in get_texts()
        ]
    )
    add_row = mo.ui.button(
        lambda _: set_texts([*cells.value, ["", ""]]),
        label="Add row",
        disabled=len(cells) == data.MAX_ROWS,
    )
    drop_row = mo.ui.button(
        lambda _: set_texts(cells.value[:-1]), label="Drop row", disabled=len(cells) == 1
    )
    return add_row, cells, drop_row


@app.cell
def _(cells, data, mo, preset, runs, stepper):
    # A preset's lesson and hidden values say nothing of an edited table.
    is_preset = cells.value == preset.value.texts
    hidden = preset.value.hidden if is_preset else {}
    table, run, refusal = None, None, ""
    try:
        table = data.read_cells(cells.value)
        run = runs.run_on(table)
    except ValueError as _error:
        refusal = str(_error)
    last_step = len(run.steps) - 1 if run else 0
    get_step, _set_step = mo.state(0)
    stepping = stepper(_set_step, last_step, "Start", "Back", "Next fit", "End")
    return get_step, hidden, is_preset, last_step, refusal, run, stepping, table


@app.cell
def _(box, html, is_preset, preset):
    box(
        "lab-title",
        html("<h1>Filling the gaps</h1>"),
        preset,
        preset.value.lesson if is_preset else "The table is now your own.",
    )
    return


@app.cell
def _(
    add_row,
    box,
    cells,
    drop_row,
    get_step,
    hidden,
    last_step,
    panel,
    panels,
    refusal,
    run,
    stepper_at,
    stepping,
):
    _at, _rows = get_step(), box("lab-buttons", add_row, drop_row)
    if run:
        _panels = [
            panels.table_panel(cells, run.steps[_at], _rows),
            panels.fit_panel(run, run.steps[_at], hidden, stepper_at(stepping, _at, last_step)),
            panels.changes_panel(run, _at),
        ]
    else:
        _panels = [
            panels.table_panel(cells, None, _rows),
            panel("The fit", box("lab-notice", refusal)),
        ]
    box("lab-grid lab-three", *_panels)
    return


@app.cell
def _(hidden, mo, panels, seed, table):
    mo.stop(table is None)
    panels.methods_panel(table, hidden, seed)
    return


@app.cell
def _(Predictions, exercise):
    predictions = Predictions(exercise)
    blanks = predictions.blanks()
    return blanks, predictions


@app.cell
def _(blanks, predictions):
    predictions.show(blanks)
    return


if __name__ == "__main__":
    app.run()
