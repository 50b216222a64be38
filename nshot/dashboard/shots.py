"""The two views of the Shots page: a panel for each language, or a mean over languages."""

from collections.abc import Sequence

import streamlit as st

from nshot import languages
from nshot.dashboard import filters, frame, links, share
from nshot.dashboard.charts import curves, sizes, style
from nshot.dashboard.charts import display as charts
from nshot.dashboard.frame import NothingToShow
from nshot.dashboard.tables import display as tables
from nshot.dashboard.tables.results import listed
from nshot.export.writers import escape_markdown
from nshot.models.known import facts
from nshot.report import labels, means, paired
from nshot.report.series import grouped, series_id, without_lone_variants
from nshot.store.averages import SEVERAL, gain_of
from nshot.store.results import Result
from nshot.store.significance import LEVEL
from nshot.tasks import all_tasks


def by_language(results: Sequence[Result], with_published: Sequence[Result]) -> None:
    available = _codes(results)
    panels = [code for code in filters.chosen("language") if code in available]
    if not panels:
        panels = sorted(available) if filters.grouping() != "none" else curves.first_languages(results)
        links.pin("language", panels)
    picture = st.container()
    results = filters.of_chosen_systems([r for r in without_lone_variants(results) if r.language in panels])
    share.shows(results)

    palette, across, title = filters.visible().palette, 1 if frame.narrow() else 3, _title(results)
    with picture:
        st.markdown(escape_markdown(best_in(results, next(code for code in panels if code in _codes(results)))))
        charts.show(curves.figure(results, panels, palette, title, across, filters.grouping()), "shots")
    some = f"These are {len(panels)} of {len(available)} languages. Choose others in the sidebar, or see their mean."
    _caption(results, [some] if len(panels) < len(available) else [])

    if sized := sizes.with_sizes([result for result in with_published if result.language == panels[0]]):
        charts.show(sizes.figure(sized, palette, across), "sizes")
        st.caption("A model is missing where that many shots do not fit its window. Each source has its own prompt.")
    if tests := paired.at_equal_labels(results):
        st.subheader("Which differences are significant?", anchor=False)
        significant = sum(test.p_holm < LEVEL for test in tests)
        st.caption(
            f"The table marks {significant} of {len(tests)} as significant at the {LEVEL:.0%} level. The "
            "tests are paired: between systems with the same queries and number of labelled examples. They cover the "
            "support sets, and p has Holm's correction across the languages shown."
        )
        tables.show(paired.listed(tests), "paired-tests", f"{labels.task_title(results[0].task)}: paired tests")
    if len(spread := paired.prompt_spread(results)):
        st.subheader("How much does the prompt's wording matter?", anchor=False)
        tables.show(spread, "prompt-spread", f"{labels.task_title(results[0].task)}: scores over several wordings")
    st.subheader("The numbers", anchor=False)
    st.caption("A measured score links to its examples, its settings and the command that computes it.")
    tables.show(listed(results), "scores", title)


def averaged(results: Sequence[Result], remark: str) -> None:
    chosen = filters.of_chosen_systems(results, means.with_most_languages(results))
    if not (shared := means.in_shared_languages(chosen)):
        raise NothingToShow("These systems have no language in common. Remove one of them.", {"task": [chosen[0].task]})
    share.shows(shared)
    codes, averages = _codes(shared), means.means(shared)
    name = f"Mean of {len(codes)} languages" if len(codes) > 1 else languages.name(shared[0].language)
    _difference(shared, name)
    title = _title(shared)
    chart = curves.figure(averages, [SEVERAL], filters.visible().palette, title, names={SEVERAL: name})
    charts.show(chart, "shots", clickable=False)
    covered = f"The mean covers the languages that all these lines have: {labels.in_words(_names(codes))}."
    _caption(shared, [covered, remark])
    st.subheader("The numbers", anchor=False)
    tables.show(listed(averages, language=name), "scores", title)


def _difference(results: Sequence[Result], over: str) -> None:
    """A paired test between any two of the measured points."""
    points = grouped((result for result in results if result.query_set), series_id)
    if len(points) < 2:
        return
    names = {key: labels.full_name(own[0]) for key, own in points.items()}
    best = max(points, key=lambda key: sum(result.value for result in points[key]))
    shots = {key: own[0].shots or 0 for key, own in points.items() if key != best}
    rival = min(shots, key=lambda key: (shots[key] != points[best][0].shots, shots[key], -points[key][0].value))
    scope = results[0].task
    with st.container(horizontal=True):
        first = links.one("Compare", "first", list(points), names.__getitem__, best, scope)
        second = links.one("With", "second", list(points), names.__getitem__, rival, scope)
    if first == second or not (gain := gain_of(points[first], points[second])):
        st.caption("Choose two different results that were scored on the same queries.")
        return
    (ours, theirs), p = gain.means, gain.estimate.p
    st.container(key="difference").markdown(
        f"**{over}: {ours:.1f} against {theirs:.1f}, a difference of {labels.gain(gain)}.** "
        f"By a paired test it is {'significant' if p < LEVEL else 'not significant'} ({labels.p_value(p)})."
    )


def best_in(results: Sequence[Result], language: str) -> str:
    """Of results that tie, those with the fewest shots are named."""
    own = [result for result in results if result.language == language]
    highest = max(round(result.value, 1) for result in own)
    tied = [result for result in own if round(result.value, 1) == highest]
    first = min(tied, key=lambda result: result.shots or 0)
    names = dict.fromkeys(curves.legend(result) for result in tied if labels.shots(result) == labels.shots(first))
    shots = f", with {labels.shots(first)}" if first.shots is not None else ""
    return f"The highest score here in {languages.name(language)} is {highest:.1f}{shots}: {labels.in_words([*names])}."


def _codes(results: Sequence[Result]) -> set[str]:
    return {result.language for result in results}


def _names(codes: set[str]) -> list[str]:
    return sorted(map(languages.name, codes))


def _title(results: Sequence[Result]) -> str:
    return f"{labels.task_title(results[0].task)}: score by number of labelled examples"


def _caption(results: Sequence[Result], remarks: Sequence[str]) -> None:
    measured, said = [result for result in results if not result.is_published], list(remarks)
    said.append("Shots are the labelled examples that a method is given, and a support set is one draw of them.")
    if measured:
        said.append(f"Bars are 95% intervals over the test {labels.queries(measured[0])} and the support sets.")
    if any(result.is_trained for result in measured):
        said.append("A trained model's intervals come from one training run.")
    if len(measured) < len(results):
        said.append(f"{style.MARKERS_EXPLAINED} Their data may differ: see the notes under the numbers.")
    if any(facts(result.model).english_centred and result.language != "en" for result in measured):
        said.append("The prompted models are small and English-centred, so they can be at chance in other languages.")
    if task := all_tasks().get(results[0].task):
        said.append(task.note)
    st.caption(escape_markdown(" ".join(said)))
