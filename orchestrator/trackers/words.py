"""The words people use in maps and tickets, and what each means."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from orchestrator.domain.ticket import Mode, Status, TicketType


def _table(**meanings: str) -> dict[str, str]:
    return {word.strip(): meaning for meaning, words in meanings.items() for word in words.split(",")}


# The first word of each role is the one we write.
FIELDS = _table(
    id="id, ticket, ticket id, number, 编号",
    title="title, 标题",
    type="type, ticket type, wayfinder type, kind, 类型, 類型, 種別, tipo, тип, 유형",
    label="labels, label, tags, wayfinder label, 标签",
    status="status, state, 状态, 狀態, 状態, ステータス, estado, stato, statut, état, статус, 상태",
    mode="mode, interaction, 模式",
    blockers="blocked by, blockedby, blockers, blocker, depends on, depends, dependencies, deps, blocked on, "
    "依赖, 阻塞, 阻塞于, 被阻塞, 前置, 前置依赖, bloqueado por, bloqué par, bloccato da, блокируется",
    blocks="blocks, unblocks",
    blocking="blocking",
    needs="prerequisites, prerequisite, requires",
    claim="claimed by, claimed, claim, assignee, assignees, assigned, assigned to, 认领, 认领人, 负责人",
    claimed_at="claimed at",
    checkout="claimed from",
    old_status="status before claim",
    old_fields="fields before claim",
    obstacle="waiting for",
    tried="waiting after trying",
    resume_when="waiting until",
    who="answer owed by",
    suggestion="suggested assumption",
    assumption="assumed meanwhile",
    closed_as="closed as",
    decided_by="decided by, resolved by",
    decided_how="decided how",
    gist_checksum="gist checksum",
    answer_checksum="answer checksum",
    scan="scan",
    pending="map update owed",
    parent="parent, map, part of, parent map",
    findings="findings, research findings",
    answer="resolution, answer, 结论, 决议",
    question="question, what to build, 问题",
    other="created, updated, created at, updated at, closed, closed at, resolved, resolved at, completed, date, "
    "priority, github, owner, effort, branch, assets, asset, slug",
)
# These count anywhere in a ticket's prose if its head lacks them, so they are escaped in the text we write.
LOOSE_ROLES = frozenset({"type", "status", "blockers", "blocking", "claim"})

TICKET_HEADINGS = _table(
    question="question, questions, the question, 问题, 問題, 問い, 質問, 질문, "
    "pergunta, pregunta, domanda, frage, вопрос",
    brief="description, what to build, goal, objective, task, problem, 目标, 任务",
    answer="answer, resolution, final answer, final resolution, the answer, "
    "答案, 回答, 决议, 解答, resposta, resolução, respuesta, resolución, réponse, résolution, risposta, antwort, ответ",
    outcome="decision, decisions, the decision, resolved, outcome, result, results, findings, research findings, "
    "conclusion, verdict, final decision, decision made, decisions made, 结论, 結論, 决定, 决策, 结果, 決定, 最终决定, "
    "最终结论, 决策记录, 调研结论, решение, decisão, decisão tomada, decisión, decisión tomada, décision, decisione, "
    "entscheidung, ergebnis, 결정",
    amendment="amendment, amendments, addendum, correction, update, revision",
    ruled_out="ruled out",
    transcript="transcript",
    report="research report",
    superseded="superseded, previous answer, previous resolution, old answer, original answer, original resolution",
    comments="comments, comment, 评论",
    metadata="metadata, meta, 元数据",
)
# After "Resolution" or "Answer", these words say that the answer follows, and those that it is yet to be found.
GIVES_ANSWER = r"(?:comment|note|summary|decision|finding|detail|record|outcome|result|rationale)s?\b|记录|内容|摘要"
SEEKS_ANSWER = r"(?:criteri|format|template|option|plan|step|needed|required|owed|by\b|due|should|must|标准|格式)"
MAP_HEADINGS = _table(
    destination="destination, 目的地, 终点, destino",
    notes="notes, 备注, 笔记, notas",
    decisions="decisions so far, decisions, decisions made, 已有决策, 已做决策, 已定决策, 已做决定, "
    "bisherige entscheidungen, decisiones hasta ahora, decisões até agora, décisions prises, decisioni finora, "
    "これまでの決定, 지금까지의 결정, принятые решения",
    fog="not yet specified, fog, fog of war, 尚未明确, 迷雾, noch nicht festgelegt, noch nicht spezifiziert, "
    "aún no especificado, ainda não especificado, pas encore spécifié, non ancora specificato",
    out_of_scope="out of scope, 范围外, 范围之外, 不在范围内, nicht im umfang, fuera de alcance, fuera del alcance, "
    "fora de escopo, fora do escopo, hors périmètre, fuori ambito, スコープ外, 범위 밖",
)
STATUSES = _table(
    open="open, opened, reopened, new, todo, to do, ready, ready for agent, ready for human, needs triage, unclaimed, "
    "not started, pending, backlog, frontier, unblocked, unresolved, blocked, 待办, 待处理, 未开始, 开放, "
    "待认领, 未解决, 未完成, aberto, abierto, ouvert, aperto, offen, открыт",
    claimed="claimed, in progress, inprogress, wip, doing, active, assigned, started, in review, 进行中, 進行中, "
    "已认领, 处理中, em andamento, en curso, en cours, в работе",
    waiting="waiting, deferred, paused, on hold, parked, postponed, needs info, "
    "暂停, 暂缓, 搁置, 等待, 推迟, 延期, 保留",
    resolved="resolved, closed, done, completed, complete, research complete, answered, decided, finished, 完成, "
    "已完成, 已解决, 已关闭, 已结案, 已决, 关闭, 完了, 解決済み, resolvido, fechado, concluído, resuelto, "
    "cerrado, résolu, fermé, risolto, chiuso, erledigt, закрыт, решён, решен, 완료",
    out_of_scope="out of scope, ruled out, wontfix, won't fix, wont fix, won't do, not planned, 范围外",
    dropped="dropped, obsolete, cancelled, canceled, superseded, abandoned, duplicate, withdrawn, invalidated, "
    "已取消, 废弃, 作废",
)
TYPES = _table(
    grilling="grilling, grill, ask me, askme, 访谈, 追问",
    research="research, 研究, 调研",
    prototype="prototype, 原型",
    task="task, 任务",
    design="design, 设计",
)
BUILD_TYPES = {"build", "feature", "implementation", "implement", "execute", "execution", "bug", "refactor", "slice"}
DECISION_TYPES = {"decision", "question", "discussion", "interview", "investigation", "spike", "决策", "决定", "问题"}
ASKS = r"(?im)\?(?:[*_]*$| )|？|^(?:(?:decide|choose)\b|决定|选定)"
# A label among the decisions, over a list of those that are still to be made.
UNDECIDED = (
    r"(?:(?:still|currently|yet) )?(?:open|pending|undecided|unresolved|remaining|outstanding|blocked|in progress"
    r"|frontier|(?:up )?next(?: up)?|not (?:yet )?(?:decided|resolved|settled)(?: yet)?"
    r"|to (?:be )?(?:decided?|resolved?|settled?|do)|awaiting (?:an? )?(?:decision|answer)s?)"
    r"(?: (?:decision|question|ticket|item)s?)*$"
    r"|(?:待|尚?未|仍[待需]).{0,4}(?:[定决办]|处理|讨论|确认)|进行中|(?:noch )?offen$|pend[ie]+ntes?$|à décider$"
)
NOTHING = (
    "none|nothing|n/a|nil|null|empty|cleared|vazio|nenhum|nenhuma|nada|vacío|ninguno|ninguna|aucun|aucune|rien|vide|"
    "keine|nichts|nessuno|nessuna|niente|нет|пусто|ничего|暂无|无|無|没有|空|已清空|なし|特になし|없음"
)
NOBODY = (
    r"(?:unclaimed|unassigned|nobody|none|not|nothing|no one|sin asignar)\b|未认领|待认领|未分配|未指派"
    r"|(?:null|nil|n a|false|no|tbd|open|empty|blank|pending|nadie|ninguém|niemand|空|无|暂无|待定|なし|нет)$"
)
# These may stand before a status word without changing it, which "not" and "partly" would.
LEAD_INS = {
    *("now", "fully", "all", "marked", "currently", "still", "status", "wayfinder", "research", "re"),
    *("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec"),
    *("january", "february", "march", "april", "june", "july", "august", "september", "october", "november"),
    "december",
}
# After "open", these say that the ticket is not free after all.
NOT_FREE = {
    "claimed",
    "in progress",
    "deferred",
    "paused",
    "on hold",
    "parked",
    "postponed",
    "进行中",
    "已认领",
    "暂缓",
}
# Struck words, comments, :emoji:, tick boxes and times of day.
NO_STATUS = r"~~.*?~~|<!--.*?-->|(?<!\w):[a-z_]+:|\[[xX]\]|(?<=\d)T\d[\d:.]*Z?"
LETTERS = re.compile(r"[^\W\d_]+(?:'t)?")


class StatusWord(NamedTuple):
    status: Status
    word: str  # in its plain form
    end: int  # in the value
    qualifies: bool = False  # it follows "open", so a new status must replace both


@lru_cache(maxsize=1024)
def plain(words: str) -> str:
    """Lower case, with hyphens, underscores, digits and decoration reduced to single spaces."""
    return " ".join(LETTERS.findall(unicodedata.normalize("NFKC", words).casefold()))


def field_role(key: str) -> str:
    return FIELDS.get(plain(key), "")


def field_key(role: str) -> str:
    return next(word for word, meaning in FIELDS.items() if meaning == role)


def _heading_name(name: str) -> str:
    """Without the date or remark that may follow it."""
    return plain(re.split(r"[(（:：—–/]| - ", name[:200].lstrip("(（"), maxsplit=1)[0])


def map_role(name: str, level: int) -> str:
    if level == 1:
        return "" if "<!--" in name else MAP_HEADINGS.get(plain(name[:200]), "")
    words = _heading_name(name)
    known = ("decisions so far", "not yet specified", "out of scope")
    if role := MAP_HEADINGS.get(next((start for start in known if words.startswith(start)), words), ""):
        return role
    # A translated heading often keeps the English one beside it.
    glosses = (plain(part) for part in re.split(r"[(（/|]", name[:200])[1:])
    return next((MAP_HEADINGS[gloss] for gloss in glosses if level == 2 and gloss in (*known, "destination")), "")


def lists_tickets(heading: str) -> bool:
    return _heading_name(heading) in ("tickets", "open tickets", "decision tickets", "frontier", "blocked")


def lists_undecided(label: str) -> bool:
    return bool(re.match(UNDECIDED, _heading_name(label)))


def _answer_role(words: str) -> str:
    """For a heading that opens like an answer's. Unless the rest is known, it closes no ticket."""
    first, _, rest = words.partition(" ")
    if first[:2] in ("决议", "答案") and first[2:]:
        first, rest = first[:2], first[2:]
    if TICKET_HEADINGS.get(first) != "answer" or re.match(SEEKS_ANSWER, rest):
        return ""
    return "answer" if re.match(GIVES_ANSWER, rest) else "outcome"


def ticket_role(name: str, level: int) -> str:
    whole = plain(name[:200])
    if level == 1:
        return TICKET_HEADINGS[whole] if whole in ("question", "answer", "resolution") else ""
    words = _heading_name(name)
    role = TICKET_HEADINGS.get(words, "")
    first, _, rest = words.partition(" ")
    if not role and first in ("answer", "resolution", "question") and not rest.isascii():
        role = TICKET_HEADINGS[first]
    if not role and first in TICKET_HEADINGS:  # as in "Resolution and reasons"
        lead = TICKET_HEADINGS.get(plain(re.split(r"(?i)[&+,\[·]| and ", name[:200], maxsplit=1)[0]), "")
        role = lead if lead in ("question", "answer", "outcome") else ""
    if not role:
        role = "amendment" if first in ("amended", "amendment", "addendum") else _answer_role(words)
    if role == "answer" and rest == "" and whole.split()[1:2] in (["draft"], ["proposed"], ["pending"]):
        role = "outcome"  # which closes no ticket
    stale = name.startswith("~~") or ("superseded" in whole.split() and "supersedes" not in whole)
    if first == "superseded" or (stale and role in ("answer", "outcome", "amendment")):
        return "superseded"
    if not role and (key := FIELDS.get(words, "")) in (*LOOSE_ROLES, "blocks"):
        return "blockers" if key == "blocking" else key
    return role


@lru_cache(maxsize=1024)
def read_status(value: str) -> StatusWord | None:
    """The first words of the value decide. Emoji and dates may come before them, and anything after."""
    if value.strip().isalpha():
        return _opening_status(list(LETTERS.finditer(value[:120])))
    value = re.sub(NO_STATUS, lambda match: " " * len(match[0]), value[:200])
    tokens = list(LETTERS.finditer(value))
    found = _opening_status(tokens)
    while not found and tokens and tokens.pop(0)[0].lower() in LEAD_INS:
        found = _opening_status(tokens)
    while found and (later := _opening_status([token for token in tokens if token.start() >= found.end])):
        between = value[found.end : next(token.start() for token in tokens if token.start() >= found.end)]
        ends = not value[later.end :].lstrip()[:1].isalpha()
        if ("→" in between or "->" in between) and (ends or not found.status.closed):
            found = later
        elif found.word == "open" and later.word in NOT_FREE and between.strip() not in ("/", "|"):
            return later._replace(qualifies=True)
        else:
            break
    return found


def _opening_status(tokens: list[re.Match[str]]) -> StatusWord | None:
    for count in (3, 2, 1):
        if len(tokens) >= count and (word := plain(" ".join(t[0] for t in tokens[:count]))) in STATUSES:
            return StatusWord(Status(STATUSES[word].replace("_", "-")), word, tokens[count - 1].end())
    if tokens and not tokens[0][0].isascii():  # scripts without spaces run on into the next word
        for word in sorted(STATUSES, key=len, reverse=True):
            if not word.isascii() and tokens[0][0].casefold().startswith(word):
                return StatusWord(Status(STATUSES[word].replace("_", "-")), word, tokens[0].start() + len(word))
    return None


def read_type(value: str) -> TicketType | None:
    words = plain(value[:200]).replace("ask me", "askme").split()
    return next((TicketType(TYPES[word]) for word in words if word in TYPES), None)


def unknown_type(label: str) -> bool:
    """Whether what follows `wayfinder:` can only be meant as a type."""
    known = plain(label) in ("map", "ticket", "issue", "afk", "hitl", "format", *STATUSES)
    return not known and not read_type(label)


def read_mode(value: str) -> Mode | None:
    """A ticket marked as both needs a person."""
    words = plain(value[:200]).split()
    return Mode.HITL if "hitl" in words else Mode.AFK if "afk" in words else None


def starts_with_nothing(value: str) -> bool:
    """For a field, where whatever follows "None" is a remark."""
    first = value.lstrip("*_`\"' ")
    if (first.startswith("[") and "](" in first) or first.partition(",")[0].partition(" ")[0].count(".md"):
        return False
    words = plain(value[:40]).split()
    bare = value.lstrip("*_`([（\"' ")
    if not bare or (bare[0] in "—–~)]）" and not bare.startswith("~~")) or bare.rstrip("-*_`)\"' ") == "":
        return True
    opens = bool(words) and bare[0].isalpha()
    return opens and (words[0] in (*NOTHING.split("|"), "no", "无依赖", "无阻塞") or words[:2] == ["n", "a"])


def is_name(value: str) -> bool:
    bare = value.lstrip("*_`([（\"' ")
    return any(map(str.isalnum, bare)) and bare[0] not in "—–" and not re.match(NOBODY, plain(bare[:40]))


def says_nothing(text: str) -> bool:
    """Whether an entry only says that its section is empty. "None of the bids is in" says something."""
    bare = text[:300].casefold().lstrip("*_`(（[> ")
    if not any(char.isalnum() for char in bare):
        return text.isascii() or not bare.strip("—–…*_)） ")
    aside = text.strip("*_ .。").startswith(("(", "（")) and text.strip("*_ .。").endswith((")", "）"))
    italic = text[0] in "*_" and text[-1] == text[0] and text[1] != text[0]
    if (aside or italic) and re.search(
        rf"\b(?:{NOTHING}|no(?! idea)|graduated|resolved)\b|^[无暂没]|已.{{0,6}}(?:清|毕业)", bare
    ):
        return True
    # The pattern takes milliseconds to compile, and most entries hold none of the words it needs.
    hints = (*NOTHING.split("|"), "no ", "fog", "all ", "迷雾")
    return any(hint in bare[:40] for hint in hints) and bool(re.match(_EMPTY, bare))


_EMPTY = (
    r"(?:(?:currently|now|for now|当前|目前|暂时|现在)[, ]*)?"
    rf"(?:(?:{NOTHING})(?:[*_`\s]*(?:$|[.,;:!()—–。，；：！（）]|- )"
    r"| (?:yet|that|else|left|remain\w*|currently|at|for now|right now|so far|now|more|open|outstanding|further|here"
    r"|pending|blocking|known|identified|beyond|in the fog|por|pour|ainda)\b)"
    r"|none (?!of\b)|no (?:[\w-]+ ){0,3}(?:fog|decisions? (?:yet|made|recorded)|unknowns|open questions)\b"
    r"|no (?:[\w-]+ ){0,3}tickets\b(?! (?:covers?|for|on|about) (?!now|this))"
    r"|no (?:[\w-]+ ){0,6}(?:decision|question|item)s? (?:remains?|(?:is |are )?left)\b"
    r"|(?:the |all )?(?:\w+ )?fog (?:is |has |was )?(?:been |now |all |fully )*(?:clear|empty|gone|lifted|graduated)"
    r"|all (?:\w+ ){0,3}(?:graduated|ticketed|cleared)\b"
    r"|nessuna? \w+[^.:]{0,30} residu|暂无|尚无|(?:已?无|没有)(?:已知|剩余|未|待|其他|遗留|新|迷雾)|迷雾已)"
)


def is_unanswered(text: str) -> bool:
    """Whether an answer section holds only a placeholder."""
    if len(text) > 200:
        return False
    waiting = r"tbd|todo|pending|open|unresolved|unanswered|none|n a|empty|待定|待填写?|待补充|未解决|暂无"
    promised = (
        r"not yet|not resolved|to be (?:filled|determined|decided|recorded|written|added)|(?:fill|filled|recorded) "
    )
    words = plain(text)
    set_apart = text[:1] in "_*(（<[" and text[-1:] in "_*)）>]" and not text.startswith("**") and "](" not in text
    return set_apart or not any(map(str.isalnum, text)) or bool(re.match(rf"(?:{waiting})(?: yet)?$|{promised}", words))
