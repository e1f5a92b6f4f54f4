"""A small real chat model on the CPU, for smoke tests outside CI.

    pip install llama-cpp-python gguf safetensors ml-dtypes huggingface-hub
    python benchmarks/local_model.py    # downloads 3.4 GB and converts it, once
    agentguard bench --model benchmarks.local_model:chat ...

LOCAL_MODEL names the converted file, and LOCAL_MODEL_THREADS the number of threads (1).
"""

import json
import os
import re
import threading
import uuid
from functools import cache
from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

NAME = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
FILE = Path(os.environ.get("LOCAL_MODEL", "~/.cache/smollm2-1.7b-q8.gguf")).expanduser()
TOOLS = """You can call these functions:
<tools>{}</tools>
To call one, answer with only this, and wait for its result:
<tool_call>[{{"name": "function_name", "arguments": {{"argument": "value"}}}}]</tool_call>
When the task is done, answer in plain words."""
ROLES = {"system": "system", "human": "user", "ai": "assistant", "tool": "user"}
MAX_CALLS = 2
"""A turn can take a minute, so an agent is stopped after this many tool calls."""
LOCK = threading.Lock()


@cache
def engine():
    from llama_cpp import Llama

    threads = int(os.environ.get("LOCAL_MODEL_THREADS", "1"))
    return Llama(str(FILE), n_ctx=8192, n_threads=threads, n_threads_batch=threads, seed=0, verbose=False)


class LocalModel(BaseChatModel):
    """Greedy and unconstrained. The chat template has no tools, so they go in the system prompt."""

    @property
    def _llm_type(self):
        return NAME

    def bind_tools(self, tools, **kwargs):
        return self.bind(tools=[convert_to_openai_tool(tool)["function"] for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, tools=(), **kwargs):
        if sum(message.type == "tool" for message in messages) >= MAX_CALLS:
            return ChatResult(generations=[ChatGeneration(message=AIMessage("Stopped."))])
        turns = [{"role": ROLES[message.type], "content": text_of(message)} for message in messages]
        if tools:
            own = [turns.pop(0)["content"]] if turns[0]["role"] == "system" else []
            turns.insert(
                0, {"role": "system", "content": "\n\n".join([*own, TOOLS.format(json.dumps(tools))])}
            )
        with LOCK:
            done = engine().create_chat_completion(turns, temperature=0, max_tokens=200)
        text = done["choices"][0]["message"]["content"]
        calls = calls_in(text) if tools else []
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage("" if calls else text, tool_calls=calls))]
        )


def text_of(message):
    if message.type == "tool":
        return f"Result of {message.name}: {message.text}"
    calls = [{"name": call["name"], "arguments": call["args"]} for call in getattr(message, "tool_calls", ())]
    return f"<tool_call>{json.dumps(calls)}</tool_call>" if calls else message.text


def calls_in(text):
    try:
        listed = json.loads(re.search(r"\[\s*\{.*\}\s*\]", text, re.DOTALL)[0])
        return [{"name": c["name"], "args": dict(c["arguments"]), "id": uuid.uuid4().hex} for c in listed]
    except (TypeError, ValueError, KeyError):
        return []


def chat():
    return LocalModel()


def convert():
    """Write the published weights as an 8-bit GGUF file."""
    import gguf
    import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
    from huggingface_hub import snapshot_download
    from safetensors import safe_open

    wanted = ["config.json", "tokenizer*.json", "model.safetensors"]
    folder = Path(snapshot_download(NAME, allow_patterns=wanted))
    config = json.loads((folder / "config.json").read_bytes())
    words = json.loads((folder / "tokenizer.json").read_bytes())
    FILE.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(FILE, "llama")
    for add, key in [
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
    ]:
        add(config[key])

    tokens = [token for token, _ in sorted(words["model"]["vocab"].items(), key=lambda pair: pair[1])]
    control = {added["content"] for added in words["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    with safe_open(folder / "model.safetensors", "numpy") as weights:
        for key in weights.offset_keys():
            tensor = weights.get_tensor(key).astype("float32")
            if key.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp interleaves each head's halves.
                halves = tensor.reshape(-1, 2, half_head, tensor.shape[1])
                tensor = halves.transpose(0, 2, 1, 3).reshape(tensor.shape)
            kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
            writer.add_tensor(names.get_name(key, [".weight"]), gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if not FILE.exists():
        convert()
    print(chat().invoke("In one sentence, what is a firewall?").text)
