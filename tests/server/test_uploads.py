"""Opening a file from the page."""

import io

import pytest

from kbqa.server.settings import MAX_UPLOAD_BYTES, MAX_UPLOADS

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

PETS = "name,species,bought,secret\nRex,dog,03/04/2020,x\nTom,cat,05/06/2021,y\n"
DROP = """([name, text, size]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text, new Uint8Array(size)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def app(make_app, write_staff):
    return make_app(write_staff(), allow_uploads=True)


def send(client, text=PETS, name="pets.csv", **options):
    files = {"files": (io.BytesIO(text.encode()), name)}
    return client.post("/open", data=files, follow_redirects=True, **options)


def test_a_dropped_file_is_previewed_read_otherwise_and_asked(sized, app, host):
    sized.goto(host(app))
    sized.evaluate(DROP, ["large.csv", "", MAX_UPLOAD_BYTES + 1])
    expect(sized.get_by_role("status")).to_contain_text("over the limit of 50 MB")
    sized.evaluate(DROP, ["pets.csv", PETS, 0])
    expect(sized.locator(".data th")).to_have_text(["name", "species", "bought", "secret"])
    sized.get_by_role("combobox", name="secret").select_option("left out")
    sized.get_by_label("03/04/2020 is").select_option("March 4")
    sized.get_by_role("button", name="Read it again").click()
    cells = ["Rex", "dog", "2020-03-04", "Tom", "cat", "2021-05-06"]
    expect(sized.locator(".data td")).to_have_text(cells)
    sized.get_by_role("link", name="Start asking").click()
    sized.get_by_label("Your question").fill("What is the species of Tom?")
    sized.get_by_role("button", name="Ask").click()
    expect(sized.locator("#answers")).to_have_text("cat")
    assert app.test_client().get("/api/overview").json["name"] == "staff.csv"  # for all others
    sized.get_by_role("link", name="File").click()
    sized.get_by_role("button", name="Close and remove").click()
    expect(sized.locator(".kb-name")).to_have_text("staff.csv")


def test_the_plain_command_takes_files_and_removes_them(serve, tmp_path, monkeypatch, page):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("KBQA_CACHE", str(tmp_path / "cache"))  # other tests index a pets.csv too
    with serve() as (process, site):
        page.goto(site)
        file = {"name": "pets.csv", "mimeType": "text/csv", "buffer": PETS.encode()}
        page.set_input_files("#files", file)
        expect(page.locator("h1")).to_have_text("pets.csv")
        assert list(tmp_path.rglob("pets.csv"))
        process.terminate()
        process.wait()
    assert [path for path in tmp_path.iterdir() if path.name.startswith("kbqa")] == []
    built = (tmp_path / "cache").rglob("index.json")
    assert not any("pets.csv" in manifest.read_text() for manifest in built)


def test_files_are_refused_unless_allowed_and_from_other_sites(client, app):
    assert send(client).status_code == 403
    assert "drop-zone" not in client.get("/").text
    assert send(app.test_client(), headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    large = {"CONTENT_LENGTH": str(2 * MAX_UPLOAD_BYTES)}
    reply = send(app.test_client(), environ_overrides=large)
    assert (reply.status_code, "50 MB" in reply.text) == (413, True)


def test_a_file_that_cannot_be_read_says_why_and_can_be_mended(app):
    client = app.test_client()
    assert "could not be read" in send(client, "Rex,dog\n", "../../pets.csv").text
    page = client.post("/open/settings", data={"header_row": "0"}, follow_redirects=True).text
    assert "<h1>pets.csv</h1>" in page and "Start asking" in page
    page = client.post("/open/settings", data={"header_row": "x"}, follow_redirects=True).text
    assert "the earlier reading stands" in page


def test_a_browser_is_told_when_its_file_had_to_go(app):
    first = app.test_client()
    send(first, "")
    for _ in range(MAX_UPLOADS):
        send(app.test_client(), "")
    assert ["has been removed" in first.get("/").text for _ in range(2)] == [True, False]
