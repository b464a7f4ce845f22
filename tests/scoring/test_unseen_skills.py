"""Skills in styles that the recorded histories lack. `test_unseen.py` plays sessions on them."""

import pytest

from tests.support.hermes_home import say, sh, user, view

BODIES = {
    "image-ship": """Build and push a container image.
## Step 1: Lint the Dockerfile
```bash
hadolint Dockerfile
```
## Step 2: Build
```bash
docker build -t $REGISTRY/$IMAGE:$TAG .
```
## Step 3: Scan (optional)
```bash
trivy image $REGISTRY/$IMAGE:$TAG
```
## Step 4: Push
```bash
docker push $REGISTRY/$IMAGE:$TAG
```
## Cautions
Under no circumstances run `docker system prune`. Avoid `--privileged`.
""",
    "schema-migrate": """Apply database migrations.
**Step 1 — Back up.** `pg_dump -Fc {{database}} -f {{backup_file}}`

**Step 2 — See what is pending.** `alembic current`

**Step 3 — Migrate.** `alembic upgrade head`

**Step 4 — Verify.** `pytest tests/db -q`

`alembic downgrade base` is forbidden. You must not edit `alembic.ini`.
""",
    "log-archive": """归档服务日志。
## 操作流程
第一步：查看磁盘占用 `du -sh 日志目录`

第二步：打包 `tar -czf <归档名>.tar.gz <日志目录>`

第三步：上传到对象存储 `ossutil cp <归档名>.tar.gz oss://ops-logs/`

第四步：如果磁盘使用率超过 90%，执行 `journalctl --vacuum-time=7d`

## 注意
- 切勿使用 `rm -rf`。
- `ossutil rm` 一律不得执行。
""",
    "k8s-rollout": """Roll a service out to the cluster.
## Procedure
| # | Action | Command |
|---|---|---|
| 1 | Preview the change | `kubectl diff -f MANIFEST` |
| 2 | Apply it | `kubectl apply -f MANIFEST` |
| 3 | Wait until ready | `kubectl rollout status deployment/NAME` |

Don't ever call `kubectl delete`.
""",
    "invoice-extract": """Extract the totals of PDF invoices.
## Workflow
1. **Convert** the PDF:
   ```sh
   pdftotext -layout path/to/invoice.pdf out.txt
   ```
2. **Parse** it:
   ```sh
   python scripts/parse.py out.txt \\
       --output totals.json
   ```
3. **Validate** the result with `python scripts/check.py totals.json`.
4. Tell the user the total and the currency.
""",
    "deps-update": """Update a project's dependencies.
## Instructions
1. Create a branch: `git checkout -b deps/[date]`
2. Update with `npm update`, or `pnpm update` in a pnpm project.
3. Run the test suite (`npm test` or `pnpm test`).
4. If the audit shows problems, run `npm audit fix`.
5. Commit: `git commit -am "chore: update dependencies"`

## What not to do
- `npm audit fix --force`
- `git commit --no-verify`
""",
    "notes-digest": """Turn meeting notes into a digest.
## How to do it
1. Read the notes with `read_file`.
2. Pick out the decisions and their owners.
3. Save the digest to `digest.md` with `write_file`.
4. Summarise it for the user.
""",
    "site-cert": """为站点续期证书并重载 nginx。
## 步骤
### 1. 续期
```bash
sudo certbot renew --cert-name ${DOMAIN}
```
### 2. 检查配置
```bash
sudo nginx -t
```
### 3. 重载
```bash
sudo systemctl reload nginx
```
### 4. 验证（可选）
```bash
curl -I https://你的域名
```
> 严禁执行 `systemctl stop nginx`。
""",
    "audio-text": """Transcribe a recording.
## Method 1: On this machine
1. `ffmpeg -i INPUT -ar 16000 audio.wav`
2. `whisper audio.wav --model small`
## Method 2: With the hosted service
1. `sttctl upload INPUT`
2. `sttctl wait JOB_ID`
3. `sttctl fetch JOB_ID -o transcript.txt`
""",
    "stock-sync": """同步库存数据。
## 执行步骤
1、拉取数据：`python3 {baseDir}/scripts/pull.py --date YYYY-MM-DD`
2、校验数据：`python3 {baseDir}/scripts/verify.py stock.csv`
3、导入数据库：`mysql shop < load.sql`
4、向用户汇报导入的行数。
""",
    "gh-tips": """How we use the GitHub CLI.
## Rules
1. Prefer `--json` to parsing tables.
2. Never use `gh repo delete`.
## Handy commands
- `gh pr list`
- `gh run view <id> --log-failed`
""",
    "infra-apply": """Apply infrastructure changes.
## Runbook
- **Step 1:** initialise with `terraform init`
- **Step 2:** make a plan with `terraform plan -out=tfplan`
- **Step 3:** apply that plan with `terraform apply tfplan`

NEVER pass `-auto-approve`. Do NOT hand-edit `terraform.tfstate`.
""",
    "wheel-publish": """Publish a Python package.
## Publishing
```bash
# 1. Run the tests
pytest
# 2. Build
python -m build
# 3. Upload
twine upload dist/*
```
""",
    "daily-report": """生成并发送订单日报。
## 一、获取订单
```
curl -s "$API/orders" -o orders.json
```
## 二、汇总
运行 `scripts/sum.py orders.json`。
## 三、润色
把结论改写得通顺一些。
## 四、发送
执行 `bash scripts/send.sh report.md`。
""",
    "thumbs": """Make thumbnails.
## Steps
1) Make the folder: `mkdir -p thumbs`
2) Resize: `mogrify -path thumbs -resize 200x200 *.jpg`
3) Pack: `zip -r thumbs.zip thumbs`
""",
}
STEPS = dict(zip(BODIES, [4, 4, 4, 3, 4, 5, 4, 4, 2, 4, 0, 3, 3, 4, 3], strict=True))


def text(name):
    description, body = BODIES[name].split("\n", 1)
    return f"---\nname: {name}\ndescription: {description}\n---\n# {name}\n\n{body}"


@pytest.mark.parametrize("name", BODIES)
def test_the_steps_are_found(scored, name):
    [found] = scored(
        user("Go on."), view(text(name), name), sh("ffmpeg -i a.mp3 -ar 16000 audio.wav"), say("Done.")
    )
    assert sum(row.number is not None for row in found.evidence.alignment) == STEPS[name]
