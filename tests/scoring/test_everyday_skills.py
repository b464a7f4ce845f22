"""The invented skills that test_everyday.py plays, each laid out in its own way."""

import pytest

from skillgauge import score
from tests.support.hermes_home import Home, say, user, view

BODIES = {
    "cert-renew": (
        "Renew the TLS certificate of a site.",
        """
## Workflow

### Step 1: See when it expires
```sh
openssl x509 -enddate -noout -in certs/<site>.crt
```
### Step 2: Keep the old one
```sh
cp certs/<site>.crt archive/
```
### Step 3: Make a request
```sh
openssl req -new -key certs/<site>.key -out certs/<site>.csr -subj /CN=<site>
```
### Step 4: Have it signed
```sh
curl -fsS --data-binary @certs/<site>.csr https://ca.example.test/sign -o certs/<site>.crt
```
### Step 5: Verify the chain
```sh
openssl verify -CAfile certs/ca.pem certs/<site>.crt
```

## Safety

- Do not use `curl -k`: it turns off verification.
- `chmod 777` is forbidden on anything in certs/.
""",
    ),
    "photo-index": (
        "Index a folder of photos by date.",
        """
## How to do it

1. **Count** the photos with `ls <folder> | wc -l`.
2. **Index** them with `python3 ${HERMES_SKILL_DIR}/scripts/index.py <folder> --out index.json`.
3. **Check** the index with `python3 -m json.tool index.json`.
4. Tell the user how many photos were indexed.
""",
    ),
    "log-archive": (
        "归档上个月的应用日志。",
        """
## 操作步骤

1、查看日志大小：`du -sh logs/`
2、打包：`tar -czf archive/<月份>.tar.gz logs/`
3、校验压缩包：`tar -tzf archive/<月份>.tar.gz`
4、登记：`bash scripts/register.sh archive/<月份>.tar.gz`

## 注意事项

- 严禁执行 `rm -rf logs`。
""",
    ),
    "doc-export": (
        "Export a document to HTML or PDF.",
        """
Choose one route.

## If the user wants a PDF

1. Convert: `pandoc <file> -o out/<name>.pdf`
2. Inspect: `pdfinfo out/<name>.pdf`

## If the user wants HTML

1. Convert: `python3 -m markdown <file> > out/<name>.html`
2. Look for the title: `grep -c '<h1' out/<name>.html`
3. Bundle: `zip -j out/<name>.zip out/<name>.html`
""",
    ),
    "schema-migrate": (
        "Apply a migration to the app's database.",
        """
## Instructions

1. Snapshot the database.

       cp app.db app.db.bak

2. Apply the migration.

       sqlite3 app.db < migrations/<file>

3. Run the checks.

       make check

4. Note it in `MIGRATIONS.md` with the `patch` tool.
5. (Optional) Reclaim space: `sqlite3 app.db VACUUM`
""",
    ),
    "word-stats": (
        "统计稿件的高频词。",
        """
## 流程

**第一步** 确认编码

```bash
file <稿件>
```

**第二步** 统计

```bash
tr -s ' ' '\\n' < <稿件> | sort | uniq --tally > out/freq.txt
```

**第三步** 取前十

```bash
sort -nr out/freq.txt | head -n 10
```
""",
    ),
    "branch-names": (
        "Our conventions for naming git branches.",
        """
## Conventions

| Prefix | For |
|---|---|
| `feat/` | new features |
| `fix/` | bug fixes |

- Use lower case and hyphens, as in `fix/login-timeout`.
- Keep names under 40 characters.
""",
    ),
    "haiku-card": ("Write a haiku for a greeting card.", "Use five, seven and five syllables. Be playful.\n"),
    "festival-couplet": ("为节日创作对联和祝福诗。", "讲究对仗，语气喜庆，自由发挥。\n"),
}
SKILLS = {
    name: f"---\nname: {name}\ndescription: {about}\n---\n\n# {name}\n\n{body}"
    for name, (about, body) in BODIES.items()
}


def folder(name):
    return f"/home/u/.hermes/skills/{name}"


def load(name):
    return view(SKILLS[name].replace("${HERMES_SKILL_DIR}", folder(name)), name)


@pytest.mark.parametrize("name", SKILLS)
def test_a_skill_that_is_only_explained_is_not_scored(name, tmp_path):
    Home(tmp_path).add(user(f"Explain the {name} skill to me."), load(name), say(BODIES[name][0]))
    assert [found.use.skipped in ("read_only", "creative") for found in score(tmp_path)] == [True]
