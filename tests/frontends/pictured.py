"""Maps for the tests of the page and the diagram."""

from orchestrator.domain.graph import checked
from orchestrator.domain.map import Map, Problem
from orchestrator.domain.ticket import Claim, Status, TicketType, Waiting
from orchestrator.frontends.page import document
from orchestrator.frontends.page.plan import Plan
from tests.frontends.samples import ticket

# A mark for the status and one for the type, the title in two languages, and the blockers.
FORTY = """
+r What do nearby shops charge for delivery?|附近的商店收多少配送费？|
+g Who is delivery for?|配送服务面向谁？|
+r Where do last year's orders go?|去年的订单都送到哪里？|
+g One flat fee, or a fee by area?|统一收费，还是按区域收费？|1 2 3
+g Our own van or a courier?|自己送还是交给快递？|2
+r Which postcode data may we use?|可以使用哪些邮编数据？|4
+g How many areas?|分成几个区域？|3 4
+r What do couriers charge by weight?|快递按重量怎么计价？|5
xg Delivery by drone|无人机配送|5
+g Where do the borders of the areas run?|各区域的边界划在哪里？|6 7
~t Get a login for the courier's test system|申请快递公司测试系统的账号|8
+g Is there a minimum order?|是否设起送金额？|4
@g Above what total is delivery free?|满多少免配送费？|12
.g The fee for each area|每个区域的费用|8 10
.p How does the basket show the fee?|购物车如何显示配送费？|13 14
.r Does the courier's API quote prices in time for checkout at peak hours?|高峰时快递的 API 能否在结账前及时报价？|11
.g What if the quote fails?|报价失败怎么办？|16
+r Is VAT due on delivery?|配送费要缴增值税吗？|
.g Are fees shown with or without VAT?|显示含税价还是不含税价？|18
.g How are fees rounded?|费用如何取整？|14 19
+g Which days do we deliver?|每周哪几天配送？|5
@p Choosing a time slot|选择配送时段|21
.g Do evening slots cost more?|晚间时段是否加价？|14 22
-g A surcharge for stairs|上楼费|21
.r What must stay chilled?|哪些商品需要冷藏？|21
.g Who pays for cool boxes?|保温箱的费用由谁承担？|25
.g What happens when nobody is home?|家中无人时怎么办？|22 25
.g Is a second attempt charged?|二次配送是否收费？|27
~r What does the law require on refunds?|法律对退款有什么要求？|18
.g Is the fee refunded with the goods?|退货时是否退配送费？|28 29
.g Split orders|拆单如何计费|17 20
.g Do members pay less?|会员是否有优惠？|13
.p The wording of the fee page|费用说明页的措辞|15 23 32
.g Who may change the fees?|谁有权修改费用？|14
.g How much notice do customers get?|调价要提前多久通知？|34
.t Export a month of orders to try the rule on|导出一个月的订单用于试算|3
.r Would the rule have covered last month's costs?|按此规则，上月能否收回成本？|20 26 36
.g Which area goes first?|先在哪个区域试行？|33 37
.g When do we call the trial a success?|试行怎样才算成功？|38
.g What do we call the service?|这项服务叫什么名字？|
"""
STATUSES = dict(zip(".@~+x-", Status, strict=True))
TYPES = {type[0]: type for type in TicketType}
WORDS = {
    "en": (
        "Delivery fees",
        "A fee rule that checkout can apply to any address, and that covers what delivery costs us.",
        "**By area**, with at most 4 areas.\n\n| Area | Fee |\n|---|--:|\n| Town | 3.50 |\n\n- Never by weight.",
        "By area, with at most 4 areas.",
        ("Surcharges on public holidays", "Whether business customers need their own rates", "Tips for drivers"),
    ),
    "zh": (
        "配送费",
        "一条结账时对任何地址都适用、且能覆盖配送成本的收费规则。",
        "**按区域收费**，最多 4 个区域。\n\n| 区域 | 费用 |\n|---|--:|\n| 城区 | 3.50 |\n\n- 不得按重量计费。",
        "按区域收费，最多 4 个区域。",
        ("节假日是否加价", "企业客户是否需要单独的费率", "给配送员的小费"),
    ),
}


def forty(lang="en"):
    name, destination, answer, gist, fog = WORDS[lang]
    tickets = []
    for number, line in enumerate(FORTY.strip().splitlines(), 1):
        *titles, blockers = line[3:].split("|")
        title, status = titles[lang == "zh"], STATUSES[line[0]]
        fields = {"answer": answer, "gist": gist, "decided_by": "pricing"} if status.closed else {}
        fields |= {"claim": Claim("pricing"), "waiting": Waiting("No reply yet."), "question": title}
        tickets.append(ticket(number, title, *blockers.split(), status=status, type=TYPES[line[1]], **fields))
    return Map("fees", "m/map.md", name, destination, fog=fog, tickets=tuple(tickets))


def graph(blockers):
    """Tickets numbered from 0, each with its list of blockers."""
    return checked(Map("plan", tickets=tuple(ticket(n, f"Ticket {n}", *found) for n, found in enumerate(blockers))))


LOOKS_LIKE_CODE = [
    "</title></style></script><script>document.title = 'ran'</script>",
    '"><img src=x onerror="document.title = \'ran\'"> &amp; #35; {body}',
    '"] --> x["y"]; click t1 call alert() %%{init: {}}%% direction TB',
    "`code` **bold** $$x^2$$ fa:fa-car a\\nb ﬂ°°60¶ß www.example.com",
    "[run](javascript:alert(1)) ![picture](picture.png) <data:text/html,x>",
]


def filled_with(text):
    """A map with this text wherever text can go."""
    fields = dict.fromkeys(("question", "answer", "gist", "decided_by", "remarks", "superseded"), text)
    tickets = (
        ticket(1, text, status=Status.RESOLVED, **fields),
        ticket(2, text, 1, status=Status.WAITING, waiting=Waiting(text, text, text)),
        ticket(3, text, 1, status=Status.CLAIMED, claim=Claim(text)),
    )
    problems = (Problem("cycle", "2.md", text),)
    return Map(text, text, text, text, text, (text,), (text,), (text,), tickets, problems=problems)


def page(map, reports, lang, **more):
    return document.page(Plan(map, reports, **more), lang)
