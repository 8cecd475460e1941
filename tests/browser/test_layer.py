from playwright.sync_api import expect

from tests.browser.driver import drawn, step_slider

AX = [[7, 2, 5], [5, 1, 1], [2, 1, 4], [5, 1, 1], [1, 1, 5]]


def expect_ax(page, rows):
    cells = page.get_by_role("table", name="AX", exact=True).get_by_role("cell")
    expect(cells).to_have_text([str(value) for row in rows for value in row])


def enter(page, label, text, key="Control+Enter"):
    box = page.get_by_role("textbox", name=label)
    box.fill(text)
    box.press(key)


def test_from_the_worked_layer_to_a_node_of_the_loaded_graph(page, url):
    page.goto(f"{url}/layer?dataset=karate&epochs=2")
    expect_ax(page, AX)

    enter(page, "Edges", "1→3, 1→4, 2→5, 3→2, 4→5, 5→1, 3>4")
    expect_ax(page, edited := [*AX[:2], [6, 2, 6], *AX[3:]])
    drawn(page, "arrows", "plot.layout.annotations.length === 7")
    page.locator(".st-key-arrows .point").nth(2).click(force=True)
    expect(page.locator(".st-key-row_sum")).to_contain_text("(2, 1, 4) + (4, 1, 2) = (6, 2, 6)")

    page.reload()
    expect_ax(page, edited)

    enter(page, "Edges", "1→9")
    expect(page.get_by_text("The edge 1→9 leaves the nodes 1 to 5")).to_be_visible()
    expect(page.get_by_role("textbox", name="Edges")).to_have_value("1→9")
    expect_ax(page, edited)

    enter(page, "Edges", "1→2")
    enter(page, "Features", "1 2 3\n4 5 6")  # The picked node is no more.
    expect_ax(page, [[4, 5, 6], [0, 0, 0]])
    expect(page.locator(".st-key-row_sum")).to_contain_text("Node 1")

    page.get_by_text("A node of karate").click()
    sentence = page.locator(".st-key-field_sentence")
    expect(sentence).to_be_visible()
    enter(page, "Node id", "16", "Enter")
    expect(sentence).to_contain_text("Within 2 hops, node 16 reaches 6 of the 34 nodes")
    step_slider(page, "hops", 1)
    expect(sentence).to_contain_text("Within 3 hops, node 16 reaches 18 of the 34 nodes")
    drawn(page, "node_predictions", "plot.data[0].x.join() === '1,2,3,4,8,16,32'")

    # A bar stays put, whereas the map's points move when UMAP takes over from PCA.
    other = drawn(page, "heaviest", "plot.layout.yaxis.ticktext[3]")
    assert other != "16"
    page.locator(".st-key-heaviest .point").nth(3).click(force=True)
    expect(page.get_by_role("textbox", name="Node id")).to_have_value(other)
    expect(sentence).to_contain_text(f"node {other} reaches")
