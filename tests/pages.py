"""Using form.html in a browser."""


def press(page, name):
    """Every press ends with the screen being drawn afresh."""
    page.evaluate("document.getElementById('tools').append(document.createElement('hr'))")
    page.get_by_role("button", name=name, exact=isinstance(name, str)).click()
    page.wait_for_selector("#tools hr", state="detached")


def start(page, id):
    page.fill("#id", id)
    press(page, "Start")


def answer(page, form, levels, count=99):
    """Answer up to `count` questions. Returns which were asked."""
    shown = [str(name).replace("[", "").replace("]", "") for name in form.model.names_]
    page.bring_to_front()
    asked = []
    while len(asked) < count and page.inner_text("#progress"):
        asked.append(j := shown.index(" ".join(page.inner_text("h1").split())))
        press(
            page,
            page.locator("#options button").nth(levels[j]).inner_text() if levels[j] >= 0 else "Prefer not to answer",
        )
    return asked


def save(page, folder):
    with page.expect_download() as download:
        press(page, "Save answers")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def visit(context, url):
    page = context.new_page()
    page.goto(url)
    page.wait_for_selector("button")
    return page


def hosted(browser, html, address="", **options):
    """The page on a phone, as a web site would serve it. No request leaves the browser."""
    context = browser.new_context(viewport={"width": 390, "height": 800}, **options)
    context.route("**/*", lambda route: route.fulfill(body=html, content_type="text/html"))
    return visit(context, f"https://survey.test/{address}")
