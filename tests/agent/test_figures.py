import io

from PIL import Image, ImageDraw

from citewell import Citewell
from tests.chat_server import ChatServer, Fail
from tests.support import Company, codes

DESCRIPTION = "A bar chart of pump output by plant. The Oslo plant has the highest pump output."
QUESTION = "Which plant has the highest pump output?"


def chart():
    picture, file = Image.new("RGB", (600, 400), "white"), io.BytesIO()
    for at, height in enumerate((120, 330, 200)):
        ImageDraw.Draw(picture).rectangle((60 + 170 * at, 380 - height, 170 + 170 * at, 380), fill="navy")
    picture.save(file, "PNG")
    return file.getvalue()


def test_a_figure_is_found_by_its_description_read_again_for_the_question_and_marked(tmp_path):
    with ChatServer() as seer, Citewell(tmp_path / "home", vision_llm_url=seer.url, vision_llm_model="eyes") as kb:
        company = Company(kb, tmp_path)
        seer.script(DESCRIPTION, "The Oslo plant has the highest pump output, at 330 units.", Fail(401))
        company.add("output.png", chart())
        answer = company.ask(QUESTION)
        [cited] = answer.citations
        assert "330 units" in answer.text and "a model's reading" in answer.text
        assert (cited.kind, cited.source.model_written, cited.source.page) == ("figure", True, 1)
        assert QUESTION in str(seer.requests[1]) and "data:image/png;base64" in str(seer.requests[1])
        fallback = company.ask(QUESTION)
        assert "Oslo" in fallback.text and "330" not in fallback.text and codes(fallback) == ["vision_model_refused"]
