"""Invented, model-labelled skills: which numbered things are the procedure, and which steps are owed."""

import pytest

from skillgauge.skills.procedure import read_plan


def steps_of(body):
    plan = read_plan(f"---\nname: x\n---\n# Title\n\n{body}")
    return [step for procedure in plan.procedures for step in procedure.steps]


def numbered(*items):
    return "".join(f"{number}. {item}\n" for number, item in enumerate(items, 1))


@pytest.mark.parametrize(
    "body",
    [
        numbered("Desalt the samples.", "Centrifuge at 4 °C.", "Aliquot into tubes."),
        "## Kiln\n" + numbered("Wedge clay", "Bisque overnight", "Glaze twice"),
        numbered(
            "**Triage**: sort the inbox.", "**Escalate**: page the owner.", "**Close**: mark it solved."
        ),
        numbered("Die Belege einsammeln.", "Summen abgleichen.", "Bericht ablegen."),
        "## Monatsabschluss\n" + numbered("Sammle die Belege.", "Gleiche Summen ab.", "Lege den Bericht ab."),
        "## Cierre de caja\n" + numbered("Cuenta el efectivo.", "Anota la diferencia.", "Cierra la caja."),
        numbered("Comptez la caisse.", "Notez l'écart.", "Fermez le tiroir."),
        "## 盘点\n" + numbered("清点货架上的库存", "誊抄到台账", "锁好库房"),
        "## 棚卸し\n" + numbered("在庫を数える", "台帳に写す", "倉庫を閉める"),
        "① 打开报表\n② 核对数字\n③ 发给财务\n",
        "## 1. Recopilar datos\n## 2. Limpiar filas\n## 3. Enviar informe\n",
        "## Steps\n" + numbered("The agent reads the file.", "The agent sums it.", "The agent replies."),
        numbered("Пересчитай товар.", "Запиши итог.", "Закрой склад."),
        "## Schritt 1: Zählen\n## Schritt 2: Buchen\n## Schritt 3: Ablegen\n",
        "**Paso 1:** contar\n\n**Paso 2:** anotar\n\n**Paso 3:** cerrar\n",
        "## 1단계: 세기\n## 2단계: 적기\n## 3단계: 닫기\n",
        "## 1. Belege sammeln\n## 2. Summen abgleichen\n## 3. Bericht ablegen\n",
        "## 1. Desalt the samples\n## 2. Spin them down\n## 3. Storage\n",
        "## Ablauf\n### 1. Eingang\n### 2. Kontrolle\n### 3. Ablage\n## Regeln\n1. Kurz\n2. Klar\n",
        "## Setup\n**Step 1: Key**\n\n**Step 2: Login**\n## Workflow\n"
        + numbered("Ring", "Wait", "Go")
        + "\n" * 9,
    ],
)
def test_a_procedure_needs_no_known_verb_or_language(body):
    assert len(steps_of(body)) == 3


@pytest.mark.parametrize(
    "body",
    [
        "## Regeln\n" + numbered("Kurz antworten.", "Quellen nennen."),
        "## Reglas\n" + numbered("Cita la fuente.", "Responde breve."),
        "## Am Telefon\n" + numbered("Nenne niemals Preise.", "Bleib immer höflich."),
        "## Voice\n" + numbered("We write as we speak.", "Jargon is a last resort."),
        "## Layers\n" + numbered("**Storage** — disks and volumes", "**Network** — routes and names"),
        "## Teas\n" + numbered("Sencha", "Oolong", "Assam"),
        "## Deciding\n" + numbered("Does it recur?", "Who pays?"),
        "Mind these rules:\n\n" + numbered("Cite sources", "Quote prices net"),
        "## 1. Farben\n## 2. Schriften\n",
        "## 一、品牌色\n## 二、字体\n",
        "## Scope\n- Phase 1 covers the repository.\n- Phase 2 (review) covers the diff.\n",
    ],
)
def test_numbered_rules_and_topics_are_no_procedure(body):
    assert steps_of(body) == []


@pytest.mark.parametrize(
    ("step", "required"),
    [
        ("Packe den Ordner mit `tar -czf a.tgz docs`.", True),
        ("Comprime la carpeta con `tar -czf a.tgz docs`.", True),
        ("Falls es Anhänge gibt: `zip -r a.zip files`", False),
        ("Si hay adjuntos, ejecuta `zip -r a.zip files`.", False),
        (
            "Tidy up.\n   If it is a worktree:\n\n   Do this:\n   ```sh\n   git worktree remove x\n   ```",
            False,
        ),
        ("Commit: `git commit -m x`. Skip this on a clean tree.", False),
        ("Suggest running `make docs`.", False),
    ],
)
def test_a_step_is_required_only_where_it_always_runs_a_command(step, required):
    assert steps_of("## Steps\n" + numbered(step, "Tell the user."))[0].required is required
